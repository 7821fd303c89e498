/* A bare string that applications use through SETBIT and GETBIT. It may be of any length, as SETBIT
 * extends it only as far as it must. */
#include <stdlib.h>

#include "embedded/lua.h"
#include "native/keys.h"
#include "native/layout.h"
#include "store/storage.h"

enum { REPLY_TYPE, REPLY_START, REPLY_LENGTH };
enum { MEMBERS_PER_SCRIPT = 128 };

bool bs_inspect_string(bs_redis *redis, const char *key, uint32_t shards, bs_live *live,
                       bs_error *err)
{
    bs_native_header header;

    (void)shards;
    bs_queue_on(redis, key, "TYPE");
    bs_queue_on(redis, key, "GETRANGE");
    bs_redis_int(redis, 0);
    bs_redis_int(redis, BS_NATIVE_HEADER_BYTES - 1);
    bs_queue_on(redis, key, "STRLEN");
    if (!bs_redis_send(redis, err) || !bs_reply_ok(bs_redis_reply(redis, REPLY_TYPE), err))
        return false;

    const char *type = bs_reply_text(bs_redis_reply(redis, REPLY_TYPE));
    const bs_reply *start = bs_redis_reply(redis, REPLY_START);
    const bs_reply *length = bs_redis_reply(redis, REPLY_LENGTH);
    if (strcmp(type, "string") != 0) {
        if (strcmp(type, "none") != 0)
            bs_live_foreign(live, key, type);
        return true;
    }
    if (!bs_reply_ok(start, err) || !bs_reply_ok(length, err))
        return false;
    if (bs_native_header_read(bs_reply_bytes(start), &header) != BS_NATIVE_FOREIGN) {
        bs_live_foreign(live, key, "native filter");
        return true;
    }
    live->state = BS_LIVE_WHOLE;
    live->bytes = (uint64_t)bs_reply_int(length);
    return true;
}

static void queue_test(bs_redis *redis, const char *key, const bs_layout *layout, bs_hash hash)
{
    uint64_t positions[BS_MAX_HASHES];

    layout->format->locate(layout, &hash, 1, positions);
    bs_queue_on(redis, key, "BITFIELD_RO");
    for (uint32_t i = 0; i < layout->shape.hashes; i++) {
        bs_redis_text(redis, "GET");
        bs_redis_text(redis, "u1");
        bs_redis_int(redis, (int64_t)positions[i]);
    }
}

static bloomswap_answer read_test(const bs_reply *bits)
{
    for (size_t i = 0; i < bs_reply_count(bits); i++)
        if (bs_reply_int(bs_reply_at(bits, i)) == 0)
            return BLOOMSWAP_ABSENT;
    return BLOOMSWAP_MAYBE;
}

bool bs_contains_string(bs_redis *redis, const char *key, const bs_layout *layout,
                        const bs_bytes *members, size_t count, bloomswap_answer *answers,
                        bs_error *err)
{
    size_t asked = 0;

    /* One by one, so that a member that the format cannot hold costs the others nothing. */
    for (size_t i = 0; i < count; i++) {
        bs_hash hash;

        if (!layout->format->hash(&layout->encoding, &members[i], 1, &hash, err))
            continue;
        queue_test(redis, key, layout, hash);
        answers[i] = BLOOMSWAP_MAYBE;
        asked++;
    }

    const bool answered = asked > 0 && bs_redis_run(redis, err);
    for (size_t i = 0, reply = 0; i < count; i++)
        if (answers[i] == BLOOMSWAP_MAYBE)
            answers[i] =
                answered ? read_test(bs_redis_reply(redis, reply++)) : BLOOMSWAP_UNAVAILABLE;
    return answered && asked == count;
}

static void queue_add(bs_redis *redis, const char *const *keys, const bs_layout *layout,
                      const bs_hash *hashes, size_t count)
{
    uint64_t positions[BS_MAX_HASHES];

    bs_redis_script(redis, bs_lua_string_add, keys,
                    layout->format->storage == BS_STORAGE_REDISSON ? 2 : 1);
    bs_redis_int(redis, (int64_t)layout->shape.bits);
    bs_redis_int(redis, layout->shape.hashes);
    for (size_t i = 0; i < count; i++) {
        layout->format->locate(layout, &hashes[i], 1, positions);
        for (uint32_t j = 0; j < layout->shape.hashes; j++)
            bs_redis_int(redis, (int64_t)positions[j]);
    }
}

static bool add_hashes(bs_redis *redis, const char *const *keys, const bs_layout *layout,
                       const bs_hash *hashes, size_t count, bs_error *err)
{
    size_t scripts = 0;

    for (size_t done = 0; done < count; done += MEMBERS_PER_SCRIPT, scripts++)
        queue_add(redis, keys, layout, hashes + done, bs_min(count - done, MEMBERS_PER_SCRIPT));
    if (!bs_redis_run(redis, err))
        return false;
    for (size_t i = 0; i < scripts; i++)
        if (bs_reply_int(bs_redis_reply(redis, i)) != 1)
            return bs_fail(err, BS_ERR_FAILED, "add the members again",
                           "the filter at key %s vanished or was resized during the add", keys[0]);
    return true;
}

bool bs_add_string(bs_redis *redis, const char *key, const bs_layout *layout,
                   const bs_bytes *members, size_t count, bs_error *err)
{
    bs_hash *hashes = bs_alloc(count, sizeof *hashes, err);
    bs_buffer config = {0};

    bs_key_redisson_config(key, &config);

    const bool ok = hashes && bs_buffer_ok(&config, err)
                    && layout->format->hash(&layout->encoding, members, count, hashes, err)
                    && add_hashes(redis, BS_KEYS(key, config.data), layout, hashes, count, err);
    bs_buffer_free(&config);
    free(hashes);
    return ok;
}
