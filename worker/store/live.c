#include "store/live.h"

#include <math.h>
#include <stdio.h>

#include "native/keys.h"
#include "store/storage.h"
#include "store/witness.h"

enum { COUNT_BYTES = 2 << 20 };

static const struct {
    bs_inspect_fn *inspect;
    bs_contains_fn *contains;
    bs_add_fn *add;
} STORAGES[] = {
    [BS_STORAGE_NATIVE] = {bs_inspect_native, NULL, NULL}, /* it has a client of its own */
    [BS_STORAGE_STRING] = {bs_inspect_string, bs_contains_string, bs_add_string},
    [BS_STORAGE_REDISSON] = {bs_inspect_redisson, bs_contains_string, bs_add_string},
    [BS_STORAGE_MODULE] = {bs_inspect_module, bs_contains_module, bs_add_module},
};

bool bs_live_inspect(bs_redis *redis, const char *key, const bs_format *format, uint32_t shards,
                     bs_live *live, bs_error *err)
{
    *live = (bs_live){.state = BS_LIVE_MISSING};
    return STORAGES[format->storage].inspect(redis, key, shards, live, err);
}

void bs_live_foreign(bs_live *live, const char *key, const char *type)
{
    live->state = BS_LIVE_FOREIGN;
    (void)snprintf(live->found, sizeof live->found, "key %s holds a %s", key, type);
}

void bs_live_recall(bs_live *live, const bs_format *format, const bs_state *state)
{
    const bs_imprint *imprint = &state->imprint;
    const bool ours =
        strcmp(imprint->format, format->name) == 0 && imprint->bits > 0
        && (format->storage == BS_STORAGE_MODULE || (uint64_t)imprint->bits <= BS_MAX_STRING_BITS)
        && imprint->hashes > 0 && imprint->hashes <= BS_MAX_HASHES;

    if (live->state == BS_LIVE_FOREIGN || live->shape.bits > 0)
        return;
    if (!ours) {
        /* Only our own record tells a bitmap that lost its config from any other string. */
        if (format->storage == BS_STORAGE_REDISSON && live->state == BS_LIVE_PARTIAL)
            live->state = BS_LIVE_FOREIGN;
        return;
    }
    live->recalled = true;
    live->shape.shards = 1;
    live->shape.bits = (uint64_t)imprint->bits;
    live->shape.hashes = (uint32_t)imprint->hashes;
    if (live->shape.capacity == 0)
        live->shape.capacity = (uint64_t)state->capacity;
    if (live->shape.error_rate == 0)
        live->shape.error_rate = state->error_rate;
}

bool bs_live_recognise(bs_redis *redis, const char *key, const bs_format *format,
                       const bs_imprint *imprint, bs_live *live, bs_error *err)
{
    bool same = true;

    if (live->state != BS_LIVE_WHOLE || strcmp(imprint->format, format->name) != 0)
        return true;
    if (format->storage == BS_STORAGE_MODULE)
        same = live->items >= (uint64_t)imprint->items;
    else if (live->shape.bits != (uint64_t)imprint->bits
             || live->shape.hashes != (uint64_t)imprint->hashes)
        same = false; /* before Redisson 3.30, tryInit overwrites the config */
    else if (!bs_witnesses_agree(redis, key, imprint, &same, err))
        return false;
    if (!same)
        live->state = BS_LIVE_PARTIAL;
    return true;
}

bool bs_live_contains(bs_redis *redis, const char *key, const bs_layout *layout,
                      const bs_bytes *members, size_t count, bloomswap_answer *answers,
                      bs_error *err)
{
    for (size_t i = 0; i < count; i++)
        answers[i] = BLOOMSWAP_UNAVAILABLE;
    return count == 0
           || STORAGES[layout->format->storage].contains(redis, key, layout, members, count,
                                                         answers, err);
}

bool bs_live_add(bs_redis *redis, const char *key, const bs_layout *layout, const bs_bytes *members,
                 size_t count, bs_error *err)
{
    return count == 0
           || STORAGES[layout->format->storage].add(redis, key, layout, members, count, err);
}

static bool count_shard(bs_redis *redis, const char *key, const bs_format *format,
                        bs_waiter *waiter, uint64_t *count, bs_error *err)
{
    bs_redis_command(redis, key, "STRLEN");
    bs_redis_text(redis, key);
    if (!bs_redis_run(redis, err))
        return false;

    int64_t end = bs_reply_int(bs_redis_reply(redis, 0)) - (int64_t)format->trailer_bytes;
    for (int64_t at = (int64_t)format->header_bytes; at < end; at += COUNT_BYTES) {
        if (!bs_wait_tick(waiter, NULL, err))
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
                        bs_waiter *waiter, uint64_t *count, bs_error *err)
{
    bs_buffer name = {0};
    bool ok = true;

    *count = 0;
    for (uint32_t shard = 0; ok && shard < layout->shape.shards; shard++) {
        bs_key_shard(key, shard, &name);
        ok = bs_buffer_ok(&name, err)
             && count_shard(redis, name.data, layout->format, waiter, count, err);
    }
    bs_buffer_free(&name);
    return ok;
}

bool bs_live_fill(bs_redis *redis, const char *key, const bs_layout *layout, const bs_live *live,
                  bs_waiter *waiter, double *fill, bs_error *err)
{
    const double bits = (double)layout->shape.bits * layout->shape.shards;
    uint64_t set = 0;

    if (layout->format->storage == BS_STORAGE_MODULE) {
        /* A full sub-filter takes no more: the server adds another. */
        const double items = fmin((double)live->items, (double)layout->shape.capacity);
        *fill = -expm1(-items * layout->shape.hashes / bits);
        return true;
    }
    if (!bs_live_count_bits(redis, key, layout, waiter, &set, err))
        return false;
    *fill = (double)set / bits;
    return true;
}
