#include "capture/trigger/changes.h"

/* A record is one byte that says "added", the member's size, and the member. */
enum { SIZE_BYTES = 4, HEAD_BYTES = 1 + SIZE_BYTES, SLICE = 256 };

void bs_changes_note(bs_changes *changes, bool added, bs_bytes member)
{
    uint8_t head[HEAD_BYTES] = {added};

    bs_store_be(head + 1, SIZE_BYTES, member.size);
    bs_buffer_append(&changes->records, head, sizeof head);
    bs_buffer_append(&changes->records, member.data, member.size);
}

bool bs_changes_remain(const bs_changes *changes)
{
    return changes->passed < changes->records.size || changes->records.failed;
}

bool bs_changes_pass_some(bs_changes *changes, const bs_capture_sink *sink, bs_error *err)
{
    const uint8_t *records = bs_buffer_bytes(&changes->records).data;
    bs_bytes added[SLICE];
    bs_bytes removed[SLICE];
    size_t additions = 0;
    size_t removals = 0;

    if (!bs_buffer_ok(&changes->records, err))
        return false;
    while (additions + removals < SLICE && bs_changes_remain(changes)) {
        const uint8_t *record = records + changes->passed;
        const bs_bytes member = {record + HEAD_BYTES, bs_load_be(record + 1, SIZE_BYTES)};

        if (record[0])
            added[additions++] = member;
        else
            removed[removals++] = member;
        changes->passed += HEAD_BYTES + member.size;
    }

    bool ok = (additions == 0 || sink->add(sink->owner, added, additions, err))
              && (removals == 0 || sink->remove(sink->owner, removed, removals, err));
    if (!bs_changes_remain(changes))
        bs_changes_drop(changes);
    return ok;
}

bool bs_changes_pass_all(bs_changes *changes, const bs_capture_sink *sink, bs_error *err)
{
    while (bs_changes_remain(changes))
        if (!bs_changes_pass_some(changes, sink, err))
            return false;
    return true;
}

void bs_changes_drop(bs_changes *changes)
{
    bs_buffer_clear(&changes->records);
    changes->passed = 0;
}
