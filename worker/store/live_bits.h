/* Reads a live filter whose storage has bits, a little at a time, so that Redis never stalls.
 *
 * On Kvrocks, a key that SETBIT made is not a string, and we call it segmented. It has no STRLEN
 * and no GETRANGE. So it cannot be compared with an image, and is copied whole. */
#ifndef BS_STORE_LIVE_BITS_H
#define BS_STORE_LIVE_BITS_H

#include "format/image.h"
#include "store/store.h"

/* Counts the set bits in these windows. */
bool bs_live_bits_count(bs_store *store, const bs_windows *windows, uint64_t *set, bs_error *err);

/* Finds the length of a segmented key, in place of STRLEN. */
bool bs_live_bits_length(bs_store *store, uint64_t *bytes, bs_error *err);

/* Fails if the server would not let a string have this many bytes. */
bool bs_live_bits_check_size(bs_store *store, uint64_t bytes, bs_error *err);

/* How the bits of the live filter and of an image coincide. The counts start at 0. */
typedef struct {
    const bs_image *image; /* the caller sets this; it must have the live filter's shape */
    uint64_t live, both;   /* the bits that are set in the live filter, and in the image too */
} bs_overlap;

bool bs_live_bits_overlap(bs_store *store, const bs_windows *windows, bs_overlap *overlap,
                          bs_error *err);

/* Copies the live filter into a new image, which the caller frees. The copy is made in pieces, so
 * it shows no single moment, and is nonsense if the filter's shape changed meanwhile. */
bs_image *bs_live_bits_copy(bs_store *store, const bs_layout *layout, bs_error *err);

/* Queues a command for each of a member's bits, and writes their offsets. */
void bs_live_bits_request(bs_store *store, const bs_layout *layout, bs_hash hash,
                          uint64_t *offsets);
/* Reads the reply to such a command, by its index in the pipeline. */
bool bs_live_bit_is_set(const bs_store *store, size_t index);

#endif
