/* A new filter on its way into Redis: uploaded to shadow keys, patched with late members, and
 * swapped in. */
#ifndef BS_STORE_STAGE_H
#define BS_STORE_STAGE_H

#include "format/image.h"
#include "store/journal.h"
#include "store/live.h"
#include "store/pace.h"

typedef struct bs_stage bs_stage;

/* Copies its arguments, and borrows what `pace` points to. The lease owns the shadow keys. `live`
 * is what the swap may replace. */
bs_stage *bs_stage_new(const bs_layout *layout, const bs_live *live, const bs_pace *pace,
                       bs_error *err);
/* Accepts NULL. */
void bs_stage_free(bs_stage *stage);

/* `members` is how many the image holds. */
bool bs_stage_upload(bs_stage *stage, const bs_image *image, uint64_t members, bs_error *err);

/* In place of an upload, where the server takes a BF.* filter only member by member: reserve, feed
 * any number of times, and flush, which gives the size that the server chose. */
bool bs_stage_reserve(bs_stage *stage, bs_error *err);
bool bs_stage_feed(bs_stage *stage, const bs_bytes *members, size_t count, bs_error *err);
bool bs_stage_flush(bs_stage *stage, uint64_t *bytes, bs_error *err);

/* The bytes that the upload has covered so far. */
uint64_t bs_stage_uploaded(const bs_stage *stage);

/* Sets bits in each shard's shadow or, once that shard is swapped, in the live filter. */
bool bs_stage_add(bs_stage *stage, const bs_hash *hashes, size_t count, bs_error *err);
/* The same for a BF.* filter, which takes members and not bits. Both make one round trip. */
bool bs_stage_insert(bs_stage *stage, const bs_bytes *members, size_t count, bs_error *err);

/* Reads each node's clock, and lets swaps and clears happen only for the next `ms` on that clock.
 */
bool bs_stage_set_deadline(bs_stage *stage, int64_t ms, bs_error *err);

/* Clears bits in a filter that is swapped, if the deadline has not passed. Bit p of shard s has the
 * index s * shape.bits + p. Unless `done` comes back true, some of them may still be set. */
bool bs_stage_clear(bs_stage *stage, const uint64_t *indexes, size_t count, bool *done,
                    bs_error *err);

/* Tries to swap the shards that are not swapped yet, each atomically. A shard stays as it was if
 * the deadline has passed, or if `journal`, which may be NULL, has too many unread entries. */
bool bs_stage_swap(bs_stage *stage, bs_journal *journal, bs_error *err);
uint32_t bs_stage_swapped_shards(const bs_stage *stage);

#endif
