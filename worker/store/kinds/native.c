/* A native filter: a string for each shard, each with a header. */
#include "native/keys.h"
#include "native/layout.h"
#include "store/storage.h"

enum { REPLY_TYPE, REPLY_HEADER, REPLY_LENGTH, REPLY_LAST_BYTE, REPLIES_PER_SHARD };

static void queue_range(bs_redis *redis, const char *key, int64_t first, int64_t last)
{
    bs_redis_command(redis, key, "GETRANGE");
    bs_redis_text(redis, key);
    bs_redis_int(redis, first);
    bs_redis_int(redis, last);
}

static void queue_header(bs_redis *redis, const char *key)
{
    queue_range(redis, key, 0, BS_NATIVE_HEADER_BYTES - 1);
}

/* Leaves `shards` alone unless one of these shards has a header. */
static bool find_shard_count(bs_redis *redis, const char *key, uint32_t first, uint32_t end,
                             bs_buffer *name, uint32_t *shards, bs_error *err)
{
    bs_native_header header;

    for (uint32_t shard = first; shard < end; shard++) {
        bs_key_shard(key, shard, name);
        queue_header(redis, bs_buffer_text(name));
    }
    if (!bs_redis_send(redis, err) || !bs_buffer_ok(name, err))
        return false;
    for (uint32_t shard = first; shard < end && *shards == 0; shard++) {
        bs_bytes bytes = bs_reply_bytes(bs_redis_reply(redis, shard - first));
        if (bs_native_header_read(bytes, &header) == BS_NATIVE_VALID && header.shard == shard)
            *shards = header.shards;
    }
    return true;
}

static void queue_shard(bs_redis *redis, const char *key)
{
    bs_redis_command(redis, key, "TYPE");
    bs_redis_text(redis, key);
    queue_header(redis, key);
    bs_redis_command(redis, key, "STRLEN");
    bs_redis_text(redis, key);
    queue_range(redis, key, -1, -1);
}

/* Folds one shard's replies into `live`, and counts it if it is whole. */
static bool read_shard(bs_redis *redis, const char *key, uint32_t shard, bs_live *live,
                       uint32_t *whole, bs_error *err)
{
    const bs_reply *replies[REPLIES_PER_SHARD];
    bs_native_header header;

    for (size_t i = 0; i < REPLIES_PER_SHARD; i++)
        replies[i] = bs_redis_reply(redis, (size_t)shard * REPLIES_PER_SHARD + i);

    const char *type = bs_reply_text(replies[REPLY_TYPE]);
    if (!bs_reply_ok(replies[REPLY_TYPE], err))
        return false;
    if (strcmp(type, "string") != 0) {
        if (strcmp(type, "none") != 0)
            bs_live_foreign(live, key, type);
        return true;
    }
    if (!bs_reply_ok(replies[REPLY_HEADER], err) || !bs_reply_ok(replies[REPLY_LENGTH], err))
        return false;

    bs_native_verdict verdict =
        bs_native_header_read(bs_reply_bytes(replies[REPLY_HEADER]), &header);
    if (verdict != BS_NATIVE_VALID || header.shard != shard
        || header.shards != live->shape.shards) {
        bs_live_foreign(live, key,
                        verdict == BS_NATIVE_NEWER ? "filter from a later version of bloomswap"
                                                   : "string of another kind");
        return true;
    }

    uint64_t length = (uint64_t)bs_reply_int(replies[REPLY_LENGTH]);
    bs_bytes last = bs_reply_bytes(replies[REPLY_LAST_BYTE]);
    live->bytes += length;
    if (header.bits == 0)
        return true;
    live->mixed |= live->shape.bits != 0
                   && (live->shape.bits != header.bits || live->shape.hashes != header.hashes);
    live->shape.bits = header.bits;
    live->shape.hashes = header.hashes;
    if (length == BS_NATIVE_HEADER_BYTES + header.bits / 8 + 1 && last.size == 1
        && last.data[0] == BS_NATIVE_END_MARK)
        ++*whole;
    return true;
}

static bool inspect(bs_redis *redis, const char *key, uint32_t guess, bs_buffer *name,
                    bs_live *live, bs_error *err)
{
    uint32_t found = 0;
    uint32_t whole = 0;

    /* If shard 0 was evicted, running clients still use the others, so their number must stay. */
    if (!find_shard_count(redis, key, 0, 1, name, &found, err)
        || (found == 0 && !find_shard_count(redis, key, 1, BS_MAX_SHARDS, name, &found, err)))
        return false;

    const uint32_t shards = found ? found : guess;
    for (uint32_t shard = 0; shard < shards; shard++) {
        bs_key_shard(key, shard, name);
        queue_shard(redis, bs_buffer_text(name));
    }
    if (!bs_redis_send(redis, err) || !bs_buffer_ok(name, err))
        return false;
    live->shape.shards = found;
    for (uint32_t shard = 0; shard < shards; shard++) {
        bs_key_shard(key, shard, name);
        if (!read_shard(redis, bs_buffer_text(name), shard, live, &whole, err))
            return false;
    }
    if (live->state != BS_LIVE_FOREIGN && found > 0)
        live->state = whole == shards ? BS_LIVE_WHOLE : BS_LIVE_PARTIAL;
    return true;
}

bool bs_inspect_native(bs_redis *redis, const char *key, uint32_t shards, bs_live *live,
                       bs_error *err)
{
    bs_buffer name = {0};
    bool ok = inspect(redis, key, shards, &name, live, err);

    bs_buffer_free(&name);
    return ok;
}
