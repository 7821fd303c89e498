#include "store/shadow_bits.h"

#include "embedded/lua.h"

enum { BITS_PER_SCRIPT = 1024 };

/* Writing the last byte first allocates the string once, at its final size. */
void bs_shadow_bits_create(bs_shadow *shadow, uint32_t shard, bs_bytes image, uint64_t members)
{
    bs_redis *redis = bs_shadow_queue_create(shadow, shard, "SETRANGE");

    (void)members;
    bs_redis_int(redis, (int64_t)image.size - 1);
    bs_redis_bytes(redis, (bs_bytes){image.data + image.size - 1, 1});
    shadow->shards[shard].length = image.size;
}

bool bs_shadow_bits_write(bs_shadow *shadow, uint32_t shard, size_t offset, bs_bytes chunk)
{
    if (bs_bytes_skip_zeros(chunk, 0) >= chunk.size)
        return false;

    bs_redis *redis = bs_shadow_queue(shadow, shard, bs_lua_write);
    bs_redis_text(redis, "SETRANGE");
    bs_redis_int(redis, (int64_t)offset);
    bs_redis_bytes(redis, chunk);
    return true;
}

void bs_shadow_bits_set(bs_shadow *shadow, const bs_hash *hashes, size_t count)
{
    const bs_layout *layout = &shadow->layout;
    bs_redis *redis = shadow->lease->store->redis;
    uint64_t positions[BS_MAX_HASHES];

    for (uint32_t shard = 0; shard < layout->shape.shards; shard++) {
        for (size_t i = 0, queued = 0; i < count; i++) {
            if (bs_shard_of(hashes[i], layout->shape.shards) != shard)
                continue;
            layout->format->locate(layout, hashes[i], positions);
            if (queued++ % (BITS_PER_SCRIPT / layout->shape.hashes) == 0)
                bs_shadow_queue(shadow, shard, bs_lua_write_bits);
            for (uint32_t j = 0; j < layout->shape.hashes; j++)
                bs_redis_int(redis, (int64_t)(8 * layout->format->header_bytes + positions[j]));
        }
    }
}

void bs_shadow_bits_clear(bs_shadow *shadow, const uint64_t *indexes, size_t count)
{
    const bs_layout *layout = &shadow->layout;
    bs_redis *redis = shadow->lease->store->redis;

    for (uint32_t shard = 0; shard < layout->shape.shards; shard++) {
        for (size_t i = 0, queued = 0; i < count; i++) {
            const uint64_t position = indexes[i] - shard * layout->shape.bits;

            if (position >= layout->shape.bits)
                continue;
            if (queued++ % BITS_PER_SCRIPT == 0) {
                bs_shadow_queue(shadow, shard, bs_lua_clear_bits);
                bs_redis_int(redis, shadow->shards[shard].deadline_ms);
            }
            bs_redis_int(redis, (int64_t)(8 * layout->format->header_bytes + position));
        }
    }
}
