/* Redisson's filter: a bare string, and a hash that holds its shape. */
#include <math.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "format/format.h"
#include "native/keys.h"
#include "store/storage.h"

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

static bool inspect_config(bs_redis *redis, const char *key, const char *config, bs_live *live,
                           bs_error *err)
{
    bs_queue_on(redis, config, "TYPE");
    bs_queue_on(redis, config, "HMGET");
    for (size_t i = 0; i < BS_COUNT(FIELDS); i++)
        bs_redis_text(redis, FIELDS[i]);
    if (!bs_redis_send(redis, err) || !bs_reply_ok(bs_redis_reply(redis, 0), err))
        return false;

    const char *type = bs_reply_text(bs_redis_reply(redis, 0));
    const bs_reply *values = bs_redis_reply(redis, 1);
    if (strcmp(type, "none") == 0) {
        if (live->state == BS_LIVE_WHOLE) {
            /* The phrase is for bs_live_recall, which decides whose string it is. */
            bs_live_foreign(live, key, "string without Redisson's config hash");
            live->state = BS_LIVE_PARTIAL;
        }
    } else if (strcmp(type, "hash") != 0) {
        bs_live_foreign(live, config, type);
    } else if (!bs_reply_ok(values, err)) {
        return false;
    } else if (!read_shape(values, &live->shape)) {
        bs_live_foreign(live, config, "hash without a usable size and hashIterations");
    } else if (live->state == BS_LIVE_MISSING) {
        live->state = BS_LIVE_WHOLE; /* tryInit makes no bitmap */
    }
    return true;
}

bool bs_inspect_redisson(bs_redis *redis, const char *key, uint32_t shards, bs_live *live,
                         bs_error *err)
{
    bs_buffer config = {0};

    bs_key_redisson_config(key, &config);

    const bool ok = bs_buffer_ok(&config, err) && bs_inspect_string(redis, key, shards, live, err)
                    && inspect_config(redis, key, config.data, live, err);
    bs_buffer_free(&config);
    return ok;
}
