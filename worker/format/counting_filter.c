#include "format/counting_filter.h"

#include <stdlib.h>

#include "format/counters.h"
#include "store/state.h"

struct bs_counting_filter {
    bs_layout layout;
    bs_counters *counters;
    uint64_t members;
    size_t unbalanced;  /* removals since the last balance */
    bs_buffer removals; /* bs_hash: those of them that came before their adds */
    /* Vacant bits, as uint64_t, the next at the end. One clear bit makes a member absent, so only
     * one of each member's is urgent. The spare ones matter only to the error rate. */
    bs_buffer urgent, spare;
    bool overrun;
    uint64_t witnesses[BS_WITNESSES];
    size_t witness_count;
};

bs_counting_filter *bs_counting_filter_new(const bs_layout *layout, bs_error *err)
{
    bs_counting_filter *ledger = bs_alloc(1, sizeof *ledger, err);

    if (!ledger)
        return NULL;
    ledger->layout = *layout;
    ledger->counters = bs_counters_new(layout, err);
    if (ledger->counters)
        return ledger;
    free(ledger);
    return NULL;
}

void bs_counting_filter_free(bs_counting_filter *ledger)
{
    if (!ledger)
        return;
    bs_counters_free(ledger->counters);
    bs_buffer_free(&ledger->removals);
    bs_buffer_free(&ledger->urgent);
    bs_buffer_free(&ledger->spare);
    free(ledger);
}

void bs_counting_filter_add(bs_counting_filter *ledger, const bs_hash *hashes, size_t count,
                            bool *fresh)
{
    bs_counters_add(ledger->counters, hashes, count, fresh);
    ledger->members += count;
}

static bool count_out(bs_counting_filter *ledger, bs_hash hash)
{
    uint64_t zeroed[BS_MAX_HASHES];
    size_t count;

    if (!bs_counters_remove(ledger->counters, hash, zeroed, &count))
        return false;
    ledger->members--;
    for (size_t i = 0; i < count; i++)
        bs_buffer_append(i == 0 ? &ledger->urgent : &ledger->spare, &zeroed[i], sizeof *zeroed);
    ledger->overrun |=
        (ledger->urgent.size + ledger->spare.size) / sizeof *zeroed > BS_COUNTING_MOST_BITS;
    return true;
}

/* Counting out at once keeps a member that comes and goes often from saturating its counters. */
bool bs_counting_filter_remove(bs_counting_filter *ledger, const bs_bytes *members, size_t count,
                               bs_error *err)
{
    const bs_layout *layout = &ledger->layout;
    bs_hash hash;

    for (size_t i = 0; i < count && !ledger->overrun; i++) {
        if (!layout->format->hash(&layout->encoding, &members[i], 1, &hash, err))
            return false;
        if (!count_out(ledger, hash))
            bs_buffer_append(&ledger->removals, &hash, sizeof hash);
        ledger->overrun |= ++ledger->unbalanced > BS_COUNTING_MOST_REMOVALS;
    }
    return bs_buffer_ok(&ledger->removals, err);
}

bool bs_counting_filter_balance(bs_counting_filter *ledger, bs_error *err)
{
    bs_hash hash;

    for (size_t at = 0; at < ledger->removals.size && !ledger->overrun; at += sizeof hash) {
        memcpy(&hash, ledger->removals.data + at, sizeof hash);
        if (!count_out(ledger, hash))
            return bs_fail(err, BS_ERR_FAILED,
                           "see that the functions in `member` and `where` are truly immutable",
                           "a member was deleted that had never been counted");
    }
    ledger->unbalanced = 0;
    bs_buffer_clear(&ledger->removals);
    if (ledger->overrun)
        return bs_fail(err, BS_ERR_FAILED, "if this recurs, shorten `follow` or long transactions",
                       "too many deletes are waiting to be applied one by one");
    return bs_buffer_ok(&ledger->urgent, err) && bs_buffer_ok(&ledger->spare, err);
}

uint64_t bs_counting_filter_members(const bs_counting_filter *ledger)
{
    return ledger->members;
}

/* Makes sure that up to `most` bits at the end of a list are still vacant, and returns how many. A
 * bit that a new member has taken meanwhile is struck off. */
static size_t confirm(const bs_counting_filter *ledger, bs_buffer *list, size_t most)
{
    uint64_t *all = (void *)list->data;
    size_t end = list->size / sizeof *all;
    size_t found = 0;

    while (found < most && found < end) {
        uint64_t *next = &all[end - found - 1];

        if (bs_counters_is_zero(ledger->counters, *next))
            found++;
        else
            *next = all[--end];
    }
    list->size = end * sizeof *all;
    return found;
}

size_t bs_counting_filter_vacant(bs_counting_filter *ledger, size_t most, const uint64_t **indexes)
{
    bs_buffer *urgent = &ledger->urgent;
    bs_buffer *spare = &ledger->spare;
    const size_t room = most - confirm(ledger, urgent, most);
    const size_t moved = confirm(ledger, spare, room) * sizeof **indexes;

    if (moved > 0) {
        spare->size -= moved;
        bs_buffer_append(urgent, spare->data + spare->size, moved);
    }

    const size_t found = confirm(ledger, urgent, most);
    *indexes = found > 0 ? (const uint64_t *)(void *)(urgent->data + urgent->size) - found : NULL;
    return found;
}

void bs_counting_filter_cleared(bs_counting_filter *ledger, size_t count)
{
    ledger->urgent.size -= count * sizeof(uint64_t);
}

bool bs_counting_filter_renew_witnesses(bs_counting_filter *ledger, const uint64_t **indexes,
                                        size_t *count)
{
    size_t vacant = 0;

    for (size_t i = 0; i < ledger->witness_count; i++)
        vacant += bs_counters_is_zero(ledger->counters, ledger->witnesses[i]);
    if (ledger->witness_count == 0 ? ledger->members == 0 : 2 * vacant < ledger->witness_count)
        return false;
    ledger->witness_count = bs_counters_sample(ledger->counters, ledger->witnesses, BS_WITNESSES);
    *indexes = ledger->witnesses;
    *count = ledger->witness_count;
    return true;
}
