/* Redisson's filter: a bare string, and a hash that holds its shape. */
#include <math.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "embedded/lua.h"
#include "store/kinds/string.h"

enum { SIZE, HASHES, CAPACITY, ERROR_RATE };

static const char *const FIELDS[] = {"size", "hashIterations", "expectedInsertions",
                                     "falseProbability"};

/* 0 unless it is a plain decimal from 1 to `most`. */
static uint64_t read_count(const bs_reply *config, size_t field, uint64_t most)
{
    int64_t value = 0;

    if (!bs_decimal_read(bs_reply_bytes(bs_reply_at(config, field)), &value))
        return 0;
    return (uint64_t)value <= most ? (uint64_t)value : 0;
}

static bool read_shape(const bs_reply *config, bs_shape *out)
{
    bs_shape shape = {
        .capacity = read_count(config, CAPACITY, INT64_MAX),
        .error_rate = strtod(bs_reply_text(bs_reply_at(config, ERROR_RATE)), NULL),
        .shards = 1,
        .bits = read_count(config, SIZE, BS_REDISSON_MAX_BITS),
        .hashes = (uint32_t)read_count(config, HASHES, BS_MAX_HASHES),
    };

    if (shape.bits == 0 || shape.hashes == 0)
        return false;
    /* Clients need only the size and the hashes. These two follow from them. */
    if (shape.capacity == 0)
        shape.capacity = (uint64_t)ceil((double)shape.bits * M_LN2 / shape.hashes);
    if (!(shape.error_rate > 0 && shape.error_rate < 1))
        shape.error_rate = pow(0.5, shape.hashes);
    *out = shape;
    return true;
}

static void name_config(bs_bytes key, bs_buffer *out)
{
    const bool has_brace = memchr(key.data, '{', key.size);

    bs_buffer_printf(out, "%s", has_brace ? "" : "{");
    bs_buffer_append(out, key.data, key.size);
    bs_buffer_printf(out, "%s:config", has_brace ? "" : "}");
}

/* One script writes both keys, and a script stays within one slot. */
static bool check_slots(bs_store *store, bs_error *err)
{
    const bs_bytes config = bs_store_key(store, 0, BS_KEY_CONFIG);

    return bs_redis_slot(store->key) == bs_redis_slot(config)
           || bs_fail(err, BS_ERR_CONFIG, "use a `key` without braces, or with a whole {hash tag}",
                      "Redisson's keys %s and %s fall in different cluster slots, so they cannot "
                      "change together",
                      bs_key_label_of(store->key).text, bs_key_label_of(config).text);
}

static bool inspect(bs_store *store, uint32_t shards, bs_live *live, bs_error *err)
{
    const bs_bytes config = bs_store_key(store, 0, BS_KEY_CONFIG);
    bs_redis *redis = store->redis;

    if (!bs_string_inspect(store, shards, live, err))
        return false;
    bs_store_command(store, 0, BS_KEY_CONFIG, "TYPE");
    bs_store_command(store, 0, BS_KEY_CONFIG, "HMGET");
    for (size_t i = 0; i < BS_COUNT(FIELDS); i++)
        bs_redis_text(redis, FIELDS[i]);
    if (!bs_store_send(store, err) || !bs_reply_ok(bs_redis_reply(redis, 0), err))
        return false;

    const char *type = bs_reply_text(bs_redis_reply(redis, 0));
    const bs_reply *values = bs_redis_reply(redis, 1);
    live->bare &= strcmp(type, "none") == 0;
    if (strcmp(type, "none") == 0) {
        if (live->state == BS_LIVE_WHOLE) {
            /* Only our own record tells a bitmap that lost its config from any other string. */
            bs_live_mark_foreign(live, store->key, "string without Redisson's config hash");
            live->state = BS_LIVE_PARTIAL;
        }
    } else if (strcmp(type, "hash") != 0) {
        bs_live_mark_foreign(live, config, type);
    } else if (!bs_reply_ok(values, err)) {
        return false;
    } else if (!read_shape(values, &live->shape)) {
        bs_live_mark_foreign(live, config, "hash without a usable size and hashIterations");
    } else if (live->state == BS_LIVE_MISSING) {
        live->state = BS_LIVE_WHOLE; /* tryInit makes no bitmap */
    }
    return true;
}

static void swap(bs_shadow *shadow, uint32_t shard)
{
    const bs_shape *shape = &shadow->layout.shape;
    bs_redis *redis =
        bs_shadow_queue_swap(shadow, shard, bs_lua_swap_redisson, BS_KEY_STATE, BS_KEY_CONFIG);

    bs_redis_int(redis, shadow->replaces.state == BS_LIVE_FOREIGN);
    bs_redis_int(redis, (int64_t)shape->bits);
    bs_redis_int(redis, shape->hashes);
    bs_redis_int(redis, (int64_t)shape->capacity);
    bs_store_real(shadow->lease->store, shape->error_rate);
    bs_redis_int(redis, (int64_t)shadow->replaces.shape.bits);
    bs_redis_int(redis, shadow->replaces.shape.hashes);
    bs_state_queue_published(shadow->lease->store, &shadow->published);
}

const bs_storage bs_storage_redisson = {
    .name = "redisson",
    .has_bits = true,
    .name_config = name_config,
    .check_slots = check_slots,
    .inspect = inspect,
    .recognise = bs_string_recognise,
    .contains = bs_string_contains,
    .add = bs_string_add,
    .create = bs_string_create,
    .write = bs_shadow_bits_write,
    .swap = swap,
};
