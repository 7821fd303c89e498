/* A Bloom filter that can forget. It counts the members that set each bit, and lists the bits that
 * are still set in Redis though their counters have reached zero. Bit p of shard s has the index
 * s * shape.bits + p. Nothing here does I/O. */
#ifndef BS_FORMAT_COUNTING_FILTER_H
#define BS_FORMAT_COUNTING_FILTER_H

#include "format/format.h"

/* Beyond this many removals or bits in waiting, a rebuild is the cheaper way. */
enum { BS_COUNTING_MOST_REMOVALS = 1 << 20, BS_COUNTING_MOST_BITS = 4 << 20 };

typedef struct bs_counting_filter bs_counting_filter;

/* Empty. Copies layout. */
bs_counting_filter *bs_counting_filter_new(const bs_layout *layout, bs_error *err);
/* Accepts NULL. */
void bs_counting_filter_free(bs_counting_filter *filter);

/* Counts members in. Unless `known` is NULL, sets known[i] to whether all the bits of hashes[i]
 * were already in use. */
void bs_counting_filter_add(bs_counting_filter *filter, const bs_hash *hashes, size_t count,
                            bool *known);
/* Counts members out. Within one drain of the capture, a removal may come before the add that it
 * undoes. So a counter can be too low until bs_counting_filter_apply_removals, and no bit may be
 * cleared before then. */
bool bs_counting_filter_remove(bs_counting_filter *filter, const bs_bytes *members, size_t count,
                               bs_error *err);
/* Applies the removals that came before their adds. Call it between drains. After a failure, only
 * adding is safe. */
bool bs_counting_filter_apply_removals(bs_counting_filter *filter, bs_error *err);

/* The members added, less those counted out. */
uint64_t bs_counting_filter_members(const bs_counting_filter *filter);

/* Points `indexes` to at most `most` bits that no member needs, and returns how many. One clear bit
 * makes a member absent, so one bit of each removed member comes before a second bit of any. The
 * same bits are offered again, if they are still unused, until bs_counting_filter_cleared. */
size_t bs_counting_filter_clearable(bs_counting_filter *filter, size_t most,
                                    const uint64_t **indexes);
/* Notes that the bits of the last bs_counting_filter_clearable are now clear in Redis. */
void bs_counting_filter_cleared(bs_counting_filter *filter, size_t count);

/* Maintains in `indexes` a list of up to `most` bits that are in use, by which a worker recognises
 * the filter. `*count` is its length, and starts at 0. If the list is empty or half of its bits
 * have fallen out of use, this chooses new ones and returns true. */
bool bs_counting_filter_renew_witnesses(const bs_counting_filter *filter, uint64_t *indexes,
                                        size_t most, size_t *count);

#endif
