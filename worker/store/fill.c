#include "store/fill.h"

#include "native/keys.h"

/* The windows are spread out, since a 32-bit hash favours the start of a large filter. */
enum { SAMPLE_BYTES = 1 << 20, WINDOWS = 64 };

/* Returns how many bits the windows cover. */
static uint64_t queue_windows(bs_redis *redis, const char *key, const bs_layout *layout,
                              size_t *commands)
{
    const uint64_t bytes = (layout->shape.bits + 7) / 8;
    const uint64_t budget = SAMPLE_BYTES / layout->shape.shards;
    const bool whole = bytes <= budget;
    const uint64_t windows = whole ? 1 : (WINDOWS - 1) / layout->shape.shards + 1;
    const uint64_t width = whole ? bytes : budget / windows;

    for (uint64_t i = 0; i < windows; i++, ++*commands) {
        const uint64_t first = layout->format->header_bytes + i * bytes / windows;

        bs_redis_command(redis, key, "BITCOUNT");
        bs_redis_text(redis, key);
        bs_redis_int(redis, (int64_t)first);
        bs_redis_int(redis, (int64_t)(first + width - 1));
    }
    return whole ? layout->shape.bits : 8 * windows * width;
}

bool bs_fill_sample(bs_redis *redis, const char *key, const bs_layout *layout, double *fill,
                    bs_error *err)
{
    bs_buffer name = {0};
    size_t commands = 0;
    uint64_t seen = 0;
    int64_t set = 0;
    bool named = true;

    for (uint32_t shard = 0; shard < layout->shape.shards; shard++) {
        bs_key_shard(key, shard, &name);
        named = named && bs_buffer_ok(&name, err);
        seen += queue_windows(redis, bs_buffer_text(&name), layout, &commands);
    }
    bs_buffer_free(&name);
    if (!bs_redis_run(redis, err) || !named)
        return false;
    for (size_t i = 0; i < commands; i++)
        set += bs_reply_int(bs_redis_reply(redis, i));
    *fill = (double)set / (double)seen;
    return true;
}
