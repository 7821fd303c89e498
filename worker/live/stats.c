#include "live/stats.h"

#include <math.h>

#include "filter/sizing.h"
#include "format/probe.h"
#include "store/live_bits.h"

enum { PROBES = 2 * BS_HASH_BATCH };

bool bs_live_stats_count_bits(bs_store *store, bool whole, bs_live_stats *stats, bs_error *err)
{
    const bs_layout *layout = &stats->layout;
    const bs_windows windows = bs_windows_over(layout, stats->live.bytes, whole);
    uint64_t set;

    if (!bs_live_bits_count(store, &windows, &set, err))
        return false;
    stats->fill = (double)set / (double)windows.bits;
    stats->members = bs_windows_members(&windows, set, windows.bits);
    stats->set = stats->fill * 8 * (double)windows.span * layout->shape.shards;
    stats->error_rate = layout->format->exact ? 0 : pow(stats->fill, layout->shape.hashes);
    return true;
}

/* A full sub-filter takes no more: the server adds another. */
static void read_counter(bs_live_stats *stats)
{
    const bs_layout *layout = &stats->layout;

    stats->members = (double)stats->live.items;
    stats->error_rate =
        bs_layout_error_rate(layout, bs_min(stats->live.items, layout->shape.capacity));
}

bool bs_live_stats_read(bs_session *session, const bs_layout *planned, bool whole,
                        bs_live_stats *stats, bs_error *err)
{
    const bs_storage *storage = session->store->storage;
    const bs_live *live = &stats->live;
    const bs_shape *shape = &stats->layout.shape;
    bs_redis_view now;

    *stats = (bs_live_stats){.layout = *planned, .error_rate = -1};
    if (!bs_live_read(session->store, planned->shape.shards, &now, err))
        return false;
    stats->live = now.live;
    /* A native header without a shape is only a placeholder. */
    if (live->state == BS_LIVE_MISSING || (live->state == BS_LIVE_FOREIGN && !live->bare)
        || (storage->has_header && live->shape.bits == 0))
        return true;
    if (!bs_sizing_live(session->spec, live, &stats->layout, err))
        return false;
    if (!storage->has_bits)
        read_counter(stats);
    else if (!bs_live_stats_count_bits(session->store, whole, stats, err))
        return false;
    if (session->view.live.state != BS_LIVE_WHOLE)
        stats->error_rate = -1;
    stats->comparable = storage->has_bits && !live->mixed && !live->segmented
                        && shape->bits == planned->shape.bits
                        && shape->hashes == planned->shape.hashes;
    return true;
}

bool bs_live_look_up(bs_session *session, const bs_layout *layout, const bs_bytes *members,
                     size_t count, size_t *found, bs_member_list *absent, bs_error *err)
{
    bloomswap_answer answers[BS_HASH_BATCH];

    *found = 0;
    for (size_t done = 0; done < count; done += BS_HASH_BATCH) {
        const size_t taken = bs_min(count - done, BS_HASH_BATCH);

        if (!bs_wait_tick(&session->waiter, NULL, err)
            || !bs_live_contains(session->store, layout, members + done, taken, answers, err))
            return false;
        for (size_t i = 0; i < taken; i++)
            if (answers[i] == BLOOMSWAP_MAYBE)
                ++*found;
            else if (absent && !bs_member_list_add(absent, &members[done + i], 1, err))
                return false;
    }
    return true;
}

bool bs_measure_false_positives(bs_session *session, const bs_layout *layout, double *chance,
                                bs_error *err)
{
    const bs_layout of_strings = bs_non_members_layout(*layout);
    bs_non_members batch = {0};
    size_t found;

    *chance = 0;
    while (!layout->format->exact && batch.made < PROBES) {
        bs_non_members_next(&batch, BS_HASH_BATCH);
        if (!bs_live_look_up(session, &of_strings, batch.members, BS_HASH_BATCH, &found, NULL, err))
            return false;
        *chance += (double)found / PROBES;
    }
    return true;
}
