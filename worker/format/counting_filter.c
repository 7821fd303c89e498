#include "format/counting_filter.h"

#include <stdlib.h>

#include "format/pages.h"

enum { SATURATED = 15, BATCH_INDEXES = 1024 };

struct bs_counting_filter {
    bs_layout layout;
    /* Each byte holds two counters of four bits. One that reaches SATURATED has lost count, and is
     * never lowered again. */
    uint8_t *pairs;
    size_t size;
    uint64_t highest; /* the highest index ever counted; most of a bitmap's are unused */
    uint64_t members;
    size_t unapplied;   /* removals since they were last applied */
    bs_buffer removals; /* bs_hash: those of them that came before their adds */
    /* Clearable bits, as uint64_t, the next at the end. One clear bit makes a member absent, so
     * only one of each member's is urgent. The spare ones matter only to the error rate. */
    bs_buffer urgent, spare;
    bool overrun;
};

bs_counting_filter *bs_counting_filter_new(const bs_layout *layout, bs_error *err)
{
    bs_counting_filter *filter = bs_alloc(1, sizeof *filter, err);

    if (!filter)
        return NULL;
    filter->layout = *layout;
    filter->size = (layout->shape.bits * layout->shape.shards + 1) / 2;
    filter->pairs = bs_pages_new(filter->size, err);
    if (filter->pairs)
        return filter;
    free(filter);
    return NULL;
}

void bs_counting_filter_free(bs_counting_filter *filter)
{
    if (!filter)
        return;
    bs_pages_free(filter->pairs, filter->size);
    bs_buffer_free(&filter->removals);
    bs_buffer_free(&filter->urgent);
    bs_buffer_free(&filter->spare);
    free(filter);
}

static unsigned shift_of(uint64_t index)
{
    return index % 2 * 4;
}

static unsigned value_at(const bs_counting_filter *filter, uint64_t index)
{
    return (unsigned)filter->pairs[index / 2] >> shift_of(index) & SATURATED;
}

static void find_indexes(const bs_counting_filter *filter, const bs_hash *hashes, size_t count,
                         uint64_t *indexes)
{
    const bs_shape *shape = &filter->layout.shape;

    for (size_t i = 0; i < count; i++) {
        filter->layout.format->locate(&filter->layout, hashes[i], indexes);
        for (uint32_t j = 0; j < shape->hashes; j++, indexes++) {
            *indexes += bs_shard_of(hashes[i], shape->shards) * shape->bits;
            __builtin_prefetch(filter->pairs + *indexes / 2, 1);
        }
    }
}

void bs_counting_filter_add(bs_counting_filter *filter, const bs_hash *hashes, size_t count,
                            bool *known)
{
    const uint32_t each = filter->layout.shape.hashes;
    uint64_t indexes[BATCH_INDEXES];

    filter->members += count;
    for (size_t done = 0; done < count;) {
        const size_t end = done + bs_min(count - done, BATCH_INDEXES / each);

        find_indexes(filter, hashes + done, end - done, indexes);
        for (const uint64_t *index = indexes; done < end; done++) {
            bool was_zero = false;

            for (uint32_t j = 0; j < each; j++, index++) {
                const unsigned value = value_at(filter, *index);

                was_zero |= value == 0;
                filter->highest = *index > filter->highest ? *index : filter->highest;
                filter->pairs[*index / 2] += (uint8_t)((value < SATURATED) << shift_of(*index));
            }
            if (known)
                known[done] = !was_zero;
        }
    }
}

/* A member can have the same bit more than once. */
static bool can_remove(const bs_counting_filter *filter, const uint64_t *indexes)
{
    for (uint32_t j = 0; j < filter->layout.shape.hashes; j++) {
        const unsigned value = value_at(filter, indexes[j]);
        unsigned times = 1;

        for (uint32_t earlier = 0; earlier < j; earlier++)
            times += indexes[earlier] == indexes[j];
        if (value < times && value < SATURATED)
            return false;
    }
    return true;
}

/* Returns false, and changes nothing, if the member has not been added. */
static bool count_out(bs_counting_filter *filter, bs_hash hash)
{
    uint64_t indexes[BS_MAX_HASHES];
    size_t zeroed = 0;

    find_indexes(filter, &hash, 1, indexes);
    if (!can_remove(filter, indexes))
        return false;
    for (uint32_t j = 0; j < filter->layout.shape.hashes; j++) {
        const unsigned value = value_at(filter, indexes[j]);

        if (value < SATURATED)
            filter->pairs[indexes[j] / 2] -= (uint8_t)(1U << shift_of(indexes[j]));
        if (value == 1)
            bs_buffer_append(zeroed++ == 0 ? &filter->urgent : &filter->spare, &indexes[j],
                             sizeof *indexes);
    }
    filter->members--;
    filter->overrun |=
        (filter->urgent.size + filter->spare.size) / sizeof *indexes > BS_COUNTING_MOST_BITS;
    return true;
}

/* Counting out at once keeps a member that comes and goes often from saturating its counters. */
bool bs_counting_filter_remove(bs_counting_filter *filter, const bs_bytes *members, size_t count,
                               bs_error *err)
{
    const bs_layout *layout = &filter->layout;
    bs_hash hash;

    for (size_t i = 0; i < count && !filter->overrun; i++) {
        if (!layout->format->hash(&layout->encoding, &members[i], 1, &hash, err))
            return false;
        if (!count_out(filter, hash))
            bs_buffer_append(&filter->removals, &hash, sizeof hash);
        filter->overrun |= ++filter->unapplied > BS_COUNTING_MOST_REMOVALS;
    }
    return bs_buffer_ok(&filter->removals, err);
}

bool bs_counting_filter_apply_removals(bs_counting_filter *filter, bs_error *err)
{
    bs_hash hash;

    for (size_t at = 0; at < filter->removals.size && !filter->overrun; at += sizeof hash) {
        memcpy(&hash, filter->removals.data + at, sizeof hash);
        if (!count_out(filter, hash))
            return bs_fail(err, BS_ERR_FAILED,
                           "see that the functions in `member` and `where` are truly immutable",
                           "a member was deleted that had never been counted");
    }
    filter->unapplied = 0;
    bs_buffer_clear(&filter->removals);
    if (filter->overrun)
        return bs_fail(err, BS_ERR_FAILED, "if this recurs, shorten `follow` or long transactions",
                       "too many deletes are waiting to be applied one by one");
    return bs_buffer_ok(&filter->urgent, err) && bs_buffer_ok(&filter->spare, err);
}

uint64_t bs_counting_filter_members(const bs_counting_filter *filter)
{
    return filter->members;
}

/* Makes sure that up to `most` bits at the end of a list are still clearable, and returns how many.
 * A bit that a new member has taken meanwhile is struck off. */
static size_t confirm(const bs_counting_filter *filter, bs_buffer *list, size_t most)
{
    uint64_t *all = (void *)list->data;
    size_t end = list->size / sizeof *all;
    size_t found = 0;

    while (found < most && found < end) {
        uint64_t *next = &all[end - found - 1];

        if (value_at(filter, *next) == 0)
            found++;
        else
            *next = all[--end];
    }
    list->size = end * sizeof *all;
    return found;
}

size_t bs_counting_filter_clearable(bs_counting_filter *filter, size_t most,
                                    const uint64_t **indexes)
{
    bs_buffer *urgent = &filter->urgent;
    bs_buffer *spare = &filter->spare;
    const size_t room = most - confirm(filter, urgent, most);
    const size_t moved = confirm(filter, spare, room) * sizeof **indexes;

    if (moved > 0) {
        spare->size -= moved;
        bs_buffer_append(urgent, spare->data + spare->size, moved);
    }

    const size_t found = confirm(filter, urgent, most);
    *indexes = found > 0 ? (const uint64_t *)(void *)(urgent->data + urgent->size) - found : NULL;
    return found;
}

void bs_counting_filter_cleared(bs_counting_filter *filter, size_t count)
{
    filter->urgent.size -= count * sizeof(uint64_t);
}

bool bs_counting_filter_renew_witnesses(const bs_counting_filter *filter, uint64_t *indexes,
                                        size_t most, size_t *count)
{
    const bs_bytes pairs = {filter->pairs, filter->highest / 2 + 1};
    size_t clearable = 0;

    for (size_t i = 0; i < *count; i++)
        clearable += value_at(filter, indexes[i]) == 0;
    if (*count == 0 ? filter->members == 0 : 2 * clearable < *count)
        return false;
    *count = 0;
    for (size_t at = 0; (at = bs_bytes_skip_zeros(pairs, at)) < pairs.size;
         at += pairs.size / most + 1)
        indexes[(*count)++] = 2 * at + (value_at(filter, 2 * at) == 0);
    return true;
}
