/* A counter for each bit of a filter: how many members set it. Four bits each, so a counter that
 * reaches 15 no longer knows, and stays there. Bit p of shard s has the index s * shape.bits + p.
 */
#ifndef BS_FORMAT_COUNTERS_H
#define BS_FORMAT_COUNTERS_H

#include "format/format.h"

typedef struct bs_counters bs_counters;

/* All zero. Copies layout. */
bs_counters *bs_counters_new(const bs_layout *layout, bs_error *err);
/* Accepts NULL. */
void bs_counters_free(bs_counters *counters);

/* Unless `known` is NULL, sets known[i] to whether no counter of hashes[i] was zero. */
void bs_counters_add(bs_counters *counters, const bs_hash *hashes, size_t count, bool *known);

/* Writes the indexes of the counters that this takes to zero, at most shape.hashes of them. Returns
 * false, and changes nothing, if one would go below zero: the member has not been added. */
bool bs_counters_remove(bs_counters *counters, bs_hash hash, uint64_t *zeroed, size_t *count);

bool bs_counters_is_zero(const bs_counters *counters, uint64_t index);

/* Writes the indexes of at most `most` counters above zero, from all over, and returns how many. */
size_t bs_counters_sample(const bs_counters *counters, uint64_t *indexes, size_t most);

#endif
