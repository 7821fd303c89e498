/* Reading a live filter whose storage has bits, a little at a time, so that Redis never stalls. */
#ifndef BS_STORE_LIVE_BITS_H
#define BS_STORE_LIVE_BITS_H

#include "format/image.h"
#include "store/store.h"

/* A storage's `fill`. Exact if the filter is no larger than `most_bytes`. A megabyte of samples
 * gives a standard error below 0.0002. */
bool bs_live_bits_fill(bs_store *store, const bs_layout *layout, const bs_live *live,
                       uint64_t most_bytes, double *fill, bs_error *err);

/* The copy is of no one moment, and is nonsense if the shape changed meanwhile. */
bs_image *bs_live_bits_copy(bs_store *store, const bs_layout *layout, bs_error *err);

/* Queues a command whose reply has each of a member's bits, and writes their offsets. */
void bs_live_bits_request(bs_store *store, const bs_layout *layout, bs_hash hash,
                          uint64_t *offsets);

#endif
