#include "store/copy.h"

#include "native/keys.h"

enum { CHUNK_BYTES = 512 << 10 };

static bool copy_shard(bs_redis *redis, const char *key, uint32_t shard, size_t most,
                       bs_waiter *waiter, bs_image *image, bs_error *err)
{
    for (size_t at = 0; at < most; at += CHUNK_BYTES) {
        bs_redis_command(redis, key, "GETRANGE");
        bs_redis_text(redis, key);
        bs_redis_int(redis, (int64_t)at);
        bs_redis_int(redis, (int64_t)at + CHUNK_BYTES - 1);
        if (!bs_redis_run(redis, err) || !bs_wait_tick(waiter, NULL, err))
            return false;

        /* A string that SETBIT grew ends with its last set bit. */
        const bs_bytes chunk = bs_reply_bytes(bs_redis_reply(redis, 0));
        bs_image_load(image, shard, at, chunk);
        if (chunk.size < CHUNK_BYTES)
            break;
    }
    return true;
}

bs_image *bs_live_copy(bs_redis *redis, const char *key, const bs_layout *layout, bs_waiter *waiter,
                       bs_error *err)
{
    bs_image *image = bs_image_new(layout, err);
    bs_buffer name = {0};

    for (uint32_t shard = 0; image && shard < layout->shape.shards; shard++) {
        bs_key_shard(key, shard, &name);
        if (!bs_buffer_ok(&name, err)
            || !copy_shard(redis, name.data, shard, bs_layout_shard_bytes(layout), waiter, image,
                           err)) {
            bs_image_free(image);
            image = NULL;
        }
    }
    bs_buffer_free(&name);
    return image;
}
