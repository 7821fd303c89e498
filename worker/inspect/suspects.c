#include "inspect/suspects.h"

#include <stdlib.h>

#include <xxhash.h>

/* The hash table is at most a fifth full, so a typical row of a scan costs one probe. */
enum { SLOTS = 1 << 19, MOST_BYTES = 16 << 20 };

struct bs_suspects {
    size_t count, bytes;
    bs_bytes members[BS_MAX_SUSPECTS];
    bool marked[BS_MAX_SUSPECTS];
    uint32_t slots[SLOTS]; /* an index into members, plus 1 */
};

bs_suspects *bs_suspects_new(bs_error *err)
{
    return bs_alloc(1, sizeof(bs_suspects), err);
}

void bs_suspects_free(bs_suspects *suspects)
{
    for (size_t i = 0; suspects && i < suspects->count; i++)
        free((void *)suspects->members[i].data);
    free(suspects);
}

/* The member's slot, or the empty one where it belongs. */
static uint32_t *slot_of(bs_suspects *suspects, bs_bytes member)
{
    size_t at = XXH3_64bits(member.data, member.size) % SLOTS;

    while (suspects->slots[at]
           && !bs_bytes_equal(suspects->members[suspects->slots[at] - 1], member))
        at = (at + 1) % SLOTS;
    return &suspects->slots[at];
}

static void append(bs_suspects *suspects, bs_bytes owned)
{
    uint32_t *slot = slot_of(suspects, owned);

    suspects->marked[suspects->count] = false;
    suspects->members[suspects->count++] = owned;
    suspects->bytes += owned.size;
    *slot = (uint32_t)suspects->count;
}

bool bs_suspects_full(const bs_suspects *suspects)
{
    return suspects->count == BS_MAX_SUSPECTS || suspects->bytes >= MOST_BYTES;
}

bool bs_suspects_add(bs_suspects *suspects, bs_bytes member, bs_error *err)
{
    if (*slot_of(suspects, member))
        return true;

    uint8_t *copy = bs_alloc(member.size, 1, err);
    if (!copy)
        return false;
    if (member.size > 0)
        memcpy(copy, member.data, member.size);
    append(suspects, (bs_bytes){copy, member.size});
    return true;
}

size_t bs_suspects_count(const bs_suspects *suspects)
{
    return suspects->count;
}

const bs_bytes *bs_suspects_members(const bs_suspects *suspects)
{
    return suspects->members;
}

void bs_suspects_mark(bs_suspects *suspects, bs_bytes member)
{
    const uint32_t slot = *slot_of(suspects, member);

    if (slot)
        suspects->marked[slot - 1] = true;
}

void bs_suspects_keep_marked(bs_suspects *suspects)
{
    const size_t count = suspects->count;

    suspects->count = suspects->bytes = 0;
    memset(suspects->slots, 0, sizeof suspects->slots);
    for (size_t i = 0; i < count; i++) {
        if (suspects->marked[i])
            append(suspects, suspects->members[i]);
        else
            free((void *)suspects->members[i].data);
    }
}
