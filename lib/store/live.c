#include "store/live.h"

#include <stdio.h>

#include "store/keys.h"
#include "store/storage.h"

enum { COUNT_BYTES = 2 << 20 };

static bs_inspect_fn *const INSPECT[] = {
    [BS_STORAGE_NATIVE] = bs_inspect_native,
};

bool bs_live_inspect(bs_redis *redis, const char *key, const bs_format *format, uint32_t shards,
                     bs_live *live, bs_error *err)
{
    *live = (bs_live){.state = BS_LIVE_MISSING};
    return INSPECT[format->storage](redis, key, shards, live, err);
}

void bs_live_foreign(bs_live *live, const char *key, const char *type)
{
    live->state = BS_LIVE_FOREIGN;
    (void)snprintf(live->found, sizeof live->found, "key %s holds a %s", key, type);
}

static bool count_shard(bs_redis *redis, const char *key, const bs_format *format,
                        const bs_watch *watch, uint64_t *count, bs_error *err)
{
    bs_redis_command(redis, key, "STRLEN");
    bs_redis_text(redis, key);
    if (!bs_redis_run(redis, err))
        return false;

    int64_t end = bs_reply_int(bs_redis_reply(redis, 0)) - (int64_t)format->trailer_bytes;
    for (int64_t at = (int64_t)format->header_bytes; at < end; at += COUNT_BYTES) {
        if (!bs_watch_tick(watch, err))
            return false;
        bs_redis_command(redis, key, "BITCOUNT");
        bs_redis_text(redis, key);
        bs_redis_int(redis, at);
        bs_redis_int(redis, (at + COUNT_BYTES < end ? at + COUNT_BYTES : end) - 1);
        if (!bs_redis_run(redis, err))
            return false;
        *count += (uint64_t)bs_reply_int(bs_redis_reply(redis, 0));
    }
    return true;
}

bool bs_live_count_bits(bs_redis *redis, const char *key, const bs_layout *layout,
                        const bs_watch *watch, uint64_t *count, bs_error *err)
{
    bs_buffer name = {0};
    bool ok = true;

    *count = 0;
    for (uint32_t shard = 0; ok && shard < layout->shape.shards; shard++) {
        bs_key_shard(key, shard, &name);
        ok = bs_buffer_ok(&name, err)
             && count_shard(redis, name.data, layout->format, watch, count, err);
    }
    bs_buffer_free(&name);
    return ok;
}
