#include "format/counting_filter.h"

#include <stdlib.h>

#include "format/counters.h"

struct bs_counting_filter {
    bs_layout layout;
    bs_counters *counters;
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
    filter->counters = bs_counters_new(layout, err);
    if (filter->counters)
        return filter;
    free(filter);
    return NULL;
}

void bs_counting_filter_free(bs_counting_filter *filter)
{
    if (!filter)
        return;
    bs_counters_free(filter->counters);
    bs_buffer_free(&filter->removals);
    bs_buffer_free(&filter->urgent);
    bs_buffer_free(&filter->spare);
    free(filter);
}

void bs_counting_filter_add(bs_counting_filter *filter, const bs_hash *hashes, size_t count,
                            bool *known)
{
    bs_counters_add(filter->counters, hashes, count, known);
    filter->members += count;
}

static bool count_out(bs_counting_filter *filter, bs_hash hash)
{
    uint64_t zeroed[BS_MAX_HASHES];
    size_t count;

    if (!bs_counters_remove(filter->counters, hash, zeroed, &count))
        return false;
    filter->members--;
    for (size_t i = 0; i < count; i++)
        bs_buffer_append(i == 0 ? &filter->urgent : &filter->spare, &zeroed[i], sizeof *zeroed);
    filter->overrun |=
        (filter->urgent.size + filter->spare.size) / sizeof *zeroed > BS_COUNTING_MOST_BITS;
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

        if (bs_counters_is_zero(filter->counters, *next))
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
    size_t clearable = 0;

    for (size_t i = 0; i < *count; i++)
        clearable += bs_counters_is_zero(filter->counters, indexes[i]);
    if (*count == 0 ? filter->members == 0 : 2 * clearable < *count)
        return false;
    *count = bs_counters_sample(filter->counters, indexes, most);
    return true;
}
