/* Witnesses are a few bits that were set in the string that we published, and whose offsets are in
 * the state. If they are clear, the string was evicted and SETBIT has made it anew. Its length
 * could not show that: in a bitmap, the next id makes the string longer than before. */
#ifndef BS_STORE_WITNESS_H
#define BS_STORE_WITNESS_H

#include "store/state.h"

/* Fills published->witnesses from all over the string. */
void bs_witnesses_choose(bs_bytes string, bs_published *published);

/* Fills published->witnesses with these bit offsets, of which there may be at most BS_WITNESSES. */
void bs_witnesses_name(const uint64_t *offsets, size_t count, bs_published *published);

/* Finds the share of the witnesses that are still set in the live filter. It is 1 if there are
 * none. */
bool bs_witnesses_test(bs_store *store, const bs_published *published, double *share,
                       bs_error *err);

#endif
