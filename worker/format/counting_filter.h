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

/* Unless `known` is NULL, sets known[i] to whether all the bits of hashes[i] were in use. */
void bs_counting_filter_add(bs_counting_filter *filter, const bs_hash *hashes, size_t count,
                            bool *known);
/* The add that a removal undoes may come later in the same drain, so until
 * bs_counting_filter_apply_removals a counter can be too low, and no bit may be cleared. */
bool bs_counting_filter_remove(bs_counting_filter *filter, const bs_bytes *members, size_t count,
                               bs_error *err);
/* Counts the removals that had to wait. Call it between drains. After a failure, only adding is
 * safe. */
bool bs_counting_filter_apply_removals(bs_counting_filter *filter, bs_error *err);

/* The members added, less those counted out. */
uint64_t bs_counting_filter_members(const bs_counting_filter *filter);

/* Points to at most `most` bits to clear, and returns how many. One
 * of each removed member comes before a second of any. They are offered again until
 * bs_counting_filter_cleared, if they are still clearable then. */
size_t bs_counting_filter_clearable(bs_counting_filter *filter, size_t most,
                                    const uint64_t **indexes);
/* The bits of the last bs_counting_filter_clearable are clear in Redis. */
void bs_counting_filter_cleared(bs_counting_filter *filter, size_t count);

/* Keeps a list of up to `most` bits that are in use, which starts empty. Once half of them are
 * clearable it chooses anew, and only then returns true. */
bool bs_counting_filter_renew_witnesses(const bs_counting_filter *filter, uint64_t *indexes,
                                        size_t most, size_t *count);

#endif
