/* A new filter on its way into Redis: uploaded to shadow keys, patched with late members, and
 * swapped in. */
#ifndef BS_STORE_SHADOW_H
#define BS_STORE_SHADOW_H

#include "format/image.h"
#include "store/journal.h"
#include "store/live.h"
#include "store/pace.h"

typedef struct bs_shadow bs_shadow;

/* Copies its arguments, and borrows what `pace` points to. The lease owns the shadow keys. `live`
 * is what the swap may replace. */
bs_shadow *bs_shadow_new(const bs_layout *layout, const bs_live *live, const bs_pace *pace,
                         bs_error *err);
/* Accepts NULL. */
void bs_shadow_free(bs_shadow *stage);

/* `members` is how many the image holds. */
bool bs_shadow_upload(bs_shadow *stage, const bs_image *image, uint64_t members, bs_error *err);

/* In place of an upload, where the server takes a BF.* filter only member by member: reserve, feed
 * any number of times, and flush, which gives the size that the server chose. */
bool bs_shadow_reserve(bs_shadow *stage, bs_error *err);
bool bs_shadow_feed(bs_shadow *stage, const bs_bytes *members, size_t count, bs_error *err);
bool bs_shadow_flush(bs_shadow *stage, uint64_t *bytes, bs_error *err);

/* Sets bits in each shard's shadow or, once that shard is swapped, in the live filter. */
bool bs_shadow_add(bs_shadow *stage, const bs_hash *hashes, size_t count, bs_error *err);
/* The same for a BF.* filter, which takes members and not bits. Both make one round trip. */
bool bs_shadow_insert(bs_shadow *stage, const bs_bytes *members, size_t count, bs_error *err);

/* Reads each node's clock, and lets swaps and clears happen only for the next `ms` on that clock.
 */
bool bs_shadow_set_deadline(bs_shadow *stage, int64_t ms, bs_error *err);

/* Clears bits in a filter that is swapped, if the deadline has not passed. Bit p of shard s has the
 * index s * shape.bits + p. Unless `done` comes back true, some of them may still be set. */
bool bs_shadow_clear(bs_shadow *stage, const uint64_t *indexes, size_t count, bool *done,
                     bs_error *err);

/* Tries to swap the shards that are not swapped yet, each atomically. A shard stays as it was if
 * the deadline has passed, or if `journal`, which may be NULL, has too many unread entries. */
bool bs_shadow_swap(bs_shadow *stage, bs_journal *journal, bs_error *err);
uint32_t bs_shadow_swapped_shards(const bs_shadow *stage);

#endif
