/* A BF.* key: RedisBloom's, or the look-alike of Valkey or Kvrocks, which hash in their own ways
 * and tell less about a filter. */
#include <math.h>
#include <stdlib.h>

#include "store/storage.h"

enum { REPLY_TYPE, REPLY_INFO, REPLY_DUMP };
enum { MEMBERS_PER_COMMAND = 1024 };

/* Where the first chunk of BF.SCANDUMP describes the filter and its first sub-filter. */
enum { OPTIONS_AT = 12, BITS_AT = 28, RATE_AT = 44, HASHES_AT = 60, CAPACITY_AT = 64, END_AT = 73 };
enum { OPTION_NO_SCALING = 8 };

static bool failed_with(const bs_reply *reply, const char *start)
{
    return bs_reply_kind_of(reply) == BS_REPLY_ERROR
           && strncmp(bs_reply_text(reply), start, strlen(start)) == 0;
}

/* NULL if BF.INFO has no such line. */
static const bs_reply *info_value(const bs_reply *info, const char *name)
{
    for (size_t i = 0; i < bs_reply_count(info); i += 2)
        if (strcmp(bs_reply_text(bs_reply_at(info, i)), name) == 0)
            return bs_reply_at(info, i + 1);
    return NULL;
}

static void read_info(const bs_reply *info, bs_live *live)
{
    const double filters = (double)bs_reply_int(info_value(info, "Number of filters"));
    const double growth = (double)bs_reply_int(info_value(info, "Expansion rate"));
    /* The capacity shown is that of all sub-filters, each `growth` times the one before. */
    const double firsts = growth > 1 ? (pow(growth, filters) - 1) / (growth - 1) : filters;

    live->bytes = (uint64_t)bs_reply_int(info_value(info, "Size"));
    live->items = (uint64_t)bs_reply_int(info_value(info, "Number of items inserted"));
    live->shape.capacity =
        (uint64_t)((double)bs_reply_int(info_value(info, "Capacity")) / fmax(firsts, 1));
    live->shape.error_rate = strtod(bs_reply_text(info_value(info, "Error rate")), NULL);
}

static void read_header(bs_bytes header, bs_shape *shape)
{
    if (header.size < END_AT)
        return;

    const uint64_t rate = bs_load_le(header.data + RATE_AT, 8);
    memcpy(&shape->error_rate, &rate, sizeof rate);
    /* A scaling filter gives its first sub-filter half the rate that was asked for. */
    if (!(header.data[OPTIONS_AT] & OPTION_NO_SCALING))
        shape->error_rate *= 2;
    shape->capacity = bs_load_le(header.data + CAPACITY_AT, 8);
    shape->shards = 1;
    shape->bits = bs_load_le(header.data + BITS_AT, 8);
    shape->hashes = (uint32_t)bs_load_le(header.data + HASHES_AT, 4);
}

bool bs_inspect_module(bs_redis *redis, const char *key, uint32_t shards, bs_live *live,
                       bs_error *err)
{
    (void)shards;
    bs_queue_on(redis, key, "TYPE");
    bs_queue_on(redis, key, "BF.INFO");
    bs_queue_on(redis, key, "BF.SCANDUMP");
    bs_redis_int(redis, 0);
    if (!bs_redis_send(redis, err) || !bs_reply_ok(bs_redis_reply(redis, REPLY_TYPE), err))
        return false;

    const char *type = bs_reply_text(bs_redis_reply(redis, REPLY_TYPE));
    const bs_reply *info = bs_redis_reply(redis, REPLY_INFO);
    if (failed_with(info, "ERR unknown command"))
        return bs_fail(err, BS_ERR_FAILED,
                       "use `format: native`, which needs no module, or a server with BF.*: "
                       "Redis 8, Redis Stack, Valkey with valkey-bloom, or Kvrocks",
                       "this Redis has no BF.* commands, which format redisbloom needs");
    if (strcmp(type, "MBbloom--") != 0 && strcmp(type, "bloomfltr") != 0) {
        if (strcmp(type, "none") != 0)
            bs_live_foreign(live, key, type);
        return true;
    }
    if (!bs_reply_ok(info, err))
        return false;
    live->state = BS_LIVE_WHOLE;
    read_info(info, live);
    read_header(bs_reply_bytes(bs_reply_at(bs_redis_reply(redis, REPLY_DUMP), 1)), &live->shape);
    if (!(live->shape.error_rate > 0 && live->shape.error_rate < 1))
        live->shape.error_rate = 0;
    return true;
}

bool bs_live_takes_chunks(bs_redis *redis, const char *key, bool *takes, bs_error *err)
{
    /* Without its other arguments it can only fail, and the way it fails is the answer. */
    bs_queue_on(redis, key, "BF.LOADCHUNK");
    if (!bs_redis_send(redis, err))
        return false;

    const bs_reply *reply = bs_redis_reply(redis, 0);
    *takes = !failed_with(reply, "ERR unknown command") && !failed_with(reply, "NOPERM");
    return true;
}

/* Sends one command, and checks that its reply has a good element for each member. */
static bool run_on_members(bs_redis *redis, const bs_bytes *members, size_t count, bs_error *err)
{
    for (size_t i = 0; i < count; i++)
        bs_redis_bytes(redis, members[i]);
    if (!bs_redis_run(redis, err))
        return false;

    const bs_reply *reply = bs_redis_reply(redis, 0);
    for (size_t i = 0; i < bs_reply_count(reply); i++)
        if (!bs_reply_ok(bs_reply_at(reply, i), err))
            return false;
    return bs_reply_count(reply) == count
           || bs_fail(err, BS_ERR_FAILED, "see that the filter still exists, and try again",
                      "Redis answered for %zu of %zu members", bs_reply_count(reply), count);
}

bool bs_contains_module(bs_redis *redis, const char *key, const bs_layout *layout,
                        const bs_bytes *members, size_t count, bloomswap_answer *answers,
                        bs_error *err)
{
    (void)layout;
    for (size_t done = 0; done < count; done += MEMBERS_PER_COMMAND) {
        const size_t taken = bs_min(count - done, MEMBERS_PER_COMMAND);

        bs_queue_on(redis, key, "BF.MEXISTS");
        if (!run_on_members(redis, members + done, taken, err))
            return false;
        for (size_t i = 0; i < taken; i++)
            answers[done + i] = bs_reply_int(bs_reply_at(bs_redis_reply(redis, 0), i))
                                    ? BLOOMSWAP_MAYBE
                                    : BLOOMSWAP_ABSENT;
    }
    return true;
}

bool bs_add_module(bs_redis *redis, const char *key, const bs_layout *layout,
                   const bs_bytes *members, size_t count, bs_error *err)
{
    (void)layout;
    for (size_t done = 0; done < count; done += MEMBERS_PER_COMMAND) {
        bs_queue_on(redis, key, "BF.INSERT");
        bs_redis_text(redis, "NOCREATE");
        bs_redis_text(redis, "ITEMS");
        if (!run_on_members(redis, members + done, bs_min(count - done, MEMBERS_PER_COMMAND), err))
            return false;
    }
    return true;
}
