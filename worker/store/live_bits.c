#include "store/live_bits.h"

/* The windows of a sample are spread out, since a 32-bit hash favours the start of a filter. */
enum { COUNT_BYTES = 2 << 20, SAMPLE_WINDOWS = 64, COPY_BYTES = 512 << 10 };

static bool add_counts(bs_store *store, int64_t *set, bs_error *err)
{
    const bs_reply *reply;

    if (!bs_store_run(store, err))
        return false;
    for (size_t i = 0; (reply = bs_redis_reply(store->redis, i)); i++)
        *set += bs_reply_int(reply);
    return bs_wait_tick(store->waiter, NULL, err);
}

bool bs_live_bits_fill(bs_store *store, const bs_layout *layout, const bs_live *live,
                       uint64_t most_bytes, double *fill, bs_error *err)
{
    const uint32_t shards = layout->shape.shards;
    const size_t header = layout->format->header_bytes;
    const uint64_t planned = (layout->shape.bits + 7) / 8;
    /* A string without a header may be longer than the settings say. */
    const uint64_t bytes = header == 0 && live->bytes > planned ? live->bytes : planned;
    const bool whole = bytes <= most_bytes / shards;
    const uint64_t windows =
        whole ? (bytes - 1) / COUNT_BYTES + 1 : (SAMPLE_WINDOWS - 1) / shards + 1;
    const uint64_t width = whole ? COUNT_BYTES : most_bytes / shards / windows;
    uint64_t queued = 0;
    int64_t set = 0;

    for (uint64_t i = 0; i < shards * windows; i++) {
        const uint64_t at = whole ? i % windows * width : i % windows * bytes / windows;
        const uint64_t size = bs_min(width, bytes - at);
        bs_redis *redis = bs_store_command(store, (uint32_t)(i / windows), BS_KEY_LIVE, "BITCOUNT");

        bs_redis_int(redis, (int64_t)(header + at));
        bs_redis_int(redis, (int64_t)(header + at + size - 1));
        queued += size;
        if (queued < COUNT_BYTES && i + 1 < shards * windows)
            continue;
        if (!add_counts(store, &set, err))
            return false;
        queued = 0;
    }
    const uint64_t bits = bytes > planned ? 8 * bytes : layout->shape.bits;
    *fill = (double)set / (double)(shards * (whole ? bits : 8 * windows * width));
    return true;
}

static bool copy_shard(bs_store *store, uint32_t shard, size_t most, bs_image *image, bs_error *err)
{
    for (size_t at = 0; at < most; at += COPY_BYTES) {
        bs_redis *redis = bs_store_command(store, shard, BS_KEY_LIVE, "GETRANGE");

        bs_redis_int(redis, (int64_t)at);
        bs_redis_int(redis, (int64_t)at + COPY_BYTES - 1);
        if (!bs_store_run(store, err))
            return false;

        const bs_bytes chunk = bs_reply_bytes(bs_redis_reply(redis, 0));
        bs_image_load(image, shard, at, chunk);
        /* A string that SETBIT grew ends with its last set bit. */
        if (chunk.size < COPY_BYTES)
            break;
        if (!bs_wait_tick(store->waiter, NULL, err))
            return false;
    }
    return true;
}

bs_image *bs_live_bits_copy(bs_store *store, const bs_layout *layout, bs_error *err)
{
    bs_image *image = bs_image_new(layout, err);

    for (uint32_t shard = 0; image && shard < layout->shape.shards; shard++) {
        if (!copy_shard(store, shard, bs_layout_shard_bytes(layout), image, err)) {
            bs_image_free(image);
            return NULL;
        }
    }
    return image;
}

void bs_live_bits_request(bs_store *store, const bs_layout *layout, bs_hash hash, uint64_t *offsets)
{
    const uint32_t shard = bs_shard_of(hash, layout->shape.shards);
    bs_redis *redis = bs_store_command(store, shard, BS_KEY_LIVE, "BITFIELD_RO");

    layout->format->locate(layout, hash, offsets);
    for (uint32_t i = 0; i < layout->shape.hashes; i++) {
        offsets[i] += 8 * layout->format->header_bytes;
        bs_redis_text(redis, "GET");
        bs_redis_text(redis, "u1");
        bs_redis_int(redis, (int64_t)offsets[i]);
    }
}
