/* A few bits that were set in the string that we published. Length cannot tell that string from one
 * that SETBIT made anew after an eviction: in a bitmap, the next id makes it longer than before. */
#ifndef BS_STORE_WITNESS_H
#define BS_STORE_WITNESS_H

#include "store/state.h"

/* Fills published->witnesses from all over the string. */
void bs_witnesses_choose(bs_bytes string, bs_published *published);

/* Fills it with these bit offsets, at most BS_WITNESSES of them. */
void bs_witnesses_name(const uint64_t *offsets, size_t count, bs_published *published);

/* Finds the share of them that are still set, which is 1 if there are none. */
bool bs_witnesses_test(bs_store *store, const bs_published *published, double *share,
                       bs_error *err);

#endif
