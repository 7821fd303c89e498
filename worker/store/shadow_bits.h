/* Writes a shadow whose shards are Redis strings. The first two functions are the `create` and
 * `write` of any storage that has bits. */
#ifndef BS_STORE_SHADOW_BITS_H
#define BS_STORE_SHADOW_BITS_H

#include "store/shadow.h"

bool bs_shadow_bits_create(bs_shadow *shadow, uint32_t shard, bs_bytes image, uint64_t members,
                           bs_error *err);
bool bs_shadow_bits_write(bs_shadow *shadow, uint32_t shard, size_t offset, bs_bytes chunk);

/* Sets the bits of these members, in one round trip. */
bool bs_shadow_set_bits(bs_shadow *shadow, const bs_hash *hashes, size_t count, bs_error *err);
/* Clears bits, unless the shadow's deadline has passed. Bit p of shard s has the index
 * s * shape.bits + p. If `done` comes back false, some of the bits may still be set. */
bool bs_shadow_clear_bits(bs_shadow *shadow, const uint64_t *indexes, size_t count, bool *done,
                          bs_error *err);

#endif
