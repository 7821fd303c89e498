/* A native filter: a string for each shard, each with a header. */
#include "embedded/lua.h"
#include "native/client.h"
#include "store/shadow_bits.h"

enum { REPLY_TYPE, REPLY_HEADER, REPLY_LENGTH, REPLY_LAST_BYTE, REPLIES_PER_SHARD };

static void queue_range(bs_store *store, uint32_t shard, int64_t first, int64_t last)
{
    bs_redis *redis = bs_store_command(store, shard, BS_KEY_LIVE, "GETRANGE");

    bs_redis_int(redis, first);
    bs_redis_int(redis, last);
}

/* Leaves `shards` alone unless one of these shards has a header. */
static bool find_shard_count(bs_store *store, uint32_t first, uint32_t end, uint32_t *shards,
                             bs_error *err)
{
    bs_native_header header;

    for (uint32_t shard = first; shard < end; shard++)
        queue_range(store, shard, 0, BS_NATIVE_HEADER_BYTES - 1);
    if (!bs_store_send(store, err))
        return false;
    for (uint32_t shard = first; shard < end && *shards == 0; shard++) {
        bs_bytes bytes = bs_reply_bytes(bs_redis_reply(store->redis, shard - first));
        if (bs_native_header_read(bytes, &header) == BS_NATIVE_VALID && header.shard == shard)
            *shards = header.shards;
    }
    return true;
}

/* Folds one shard's replies into `live`, and counts it if it is whole. */
static bool read_shard(bs_store *store, uint32_t shard, bs_live *live, uint32_t *whole,
                       bs_error *err)
{
    const bs_bytes key = bs_store_key(store, shard, BS_KEY_LIVE);
    const bs_reply *replies[REPLIES_PER_SHARD];
    bs_native_header header;

    for (size_t i = 0; i < REPLIES_PER_SHARD; i++)
        replies[i] = bs_redis_reply(store->redis, (size_t)shard * REPLIES_PER_SHARD + i);

    const char *type = bs_reply_text(replies[REPLY_TYPE]);
    if (!bs_reply_ok(replies[REPLY_TYPE], err))
        return false;
    if (strcmp(type, "string") != 0) {
        if (strcmp(type, "none") != 0)
            bs_live_mark_foreign(live, key, type);
        return true;
    }
    if (!bs_reply_ok(replies[REPLY_HEADER], err) || !bs_reply_ok(replies[REPLY_LENGTH], err))
        return false;

    bs_native_verdict verdict =
        bs_native_header_read(bs_reply_bytes(replies[REPLY_HEADER]), &header);
    if (verdict != BS_NATIVE_VALID || header.shard != shard
        || header.shards != live->shape.shards) {
        bs_live_mark_foreign(live, key,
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

static bool inspect(bs_store *store, uint32_t guess, bs_live *live, bs_error *err)
{
    uint32_t found = 0;
    uint32_t whole = 0;

    /* If shard 0 was evicted, running clients still use the other shards, so we must find their
     * number and not change it. */
    if (!find_shard_count(store, 0, 1, &found, err)
        || (found == 0 && guess > 0 && !find_shard_count(store, 1, BS_MAX_SHARDS, &found, err)))
        return false;

    const uint32_t shards = found ? found : guess + (guess == 0);
    for (uint32_t shard = 0; shard < shards; shard++) {
        bs_store_command(store, shard, BS_KEY_LIVE, "TYPE");
        queue_range(store, shard, 0, BS_NATIVE_HEADER_BYTES - 1);
        bs_store_command(store, shard, BS_KEY_LIVE, "STRLEN");
        queue_range(store, shard, -1, -1);
    }
    if (!bs_store_send(store, err))
        return false;
    live->shape.shards = found;
    for (uint32_t shard = 0; shard < shards; shard++)
        if (!read_shard(store, shard, live, &whole, err))
            return false;
    if (live->state != BS_LIVE_FOREIGN && found > 0)
        live->state = whole == shards ? BS_LIVE_WHOLE : BS_LIVE_PARTIAL;
    return true;
}

static bool open_client(bs_store *store, bs_error *err)
{
    if (!store->client)
        store->client = bs_client_new(store->redis, store->key, err);
    return store->client != NULL;
}

static bool contains(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                     size_t count, bloomswap_answer *answers, bs_error *err)
{
    (void)layout;
    return open_client(store, err)
           && bs_client_contains(store->client, members, count, answers, err);
}

static bool add(bs_store *store, const bs_layout *layout, const bs_bytes *members, size_t count,
                bs_error *err)
{
    (void)layout;
    return open_client(store, err)
           && bs_client_add(store->client, members, count, err) == BLOOMSWAP_OK;
}

static void swap(bs_shadow *shadow, uint32_t shard)
{
    bs_shadow_queue_swap(shadow, shard, bs_lua_swap, BS_KEY_NONE, BS_KEY_NONE);
}

const bs_storage bs_storage_native = {
    .name = "native",
    .sharded = true,
    .has_bits = true,
    .has_header = true,
    .inspect = inspect,
    .contains = contains,
    .add = add,
    .create = bs_shadow_bits_create,
    .write = bs_shadow_bits_write,
    .swap = swap,
};
