/* A BF.* key: RedisBloom's, or the look-alike of Valkey or Kvrocks, which hash in their own ways
 * and tell less about a filter. */
#include <math.h>
#include <stdlib.h>

#include "embedded/lua.h"
#include "format/redisbloom.h"
#include "store/identify.h"
#include "store/shadow.h"

enum { REPLY_TYPE, REPLY_INFO, REPLY_DUMP };
/* Kvrocks rewrites its filter for each command, so a build takes as few as it can. */
enum { MEMBERS_PER_COMMAND = 1024, MEMBERS_PER_SCRIPT = BS_REDIS_MOST_ITEMS };

/* Where the first chunk of BF.SCANDUMP describes the filter and its first sub-filter. */
enum { OPTIONS_AT = 12, BITS_AT = 28, RATE_AT = 44, HASHES_AT = 60, CAPACITY_AT = 64, END_AT = 73 };
enum { OPTION_NO_SCALING = 8, MOST_SUB_FILTERS = 64 };

static const char OTHER_SERVERS[] =
    "use `format: native`, which needs no module, or a server with BF.*: "
    "Redis 8, Redis Stack, Valkey with valkey-bloom, or Kvrocks";

static bool failed_with(const bs_reply *reply, const char *start)
{
    return bs_reply_kind_of(reply) == BS_REPLY_ERROR
           && strncmp(bs_reply_text(reply), start, strlen(start)) == 0;
}

/* From the bits that a member gets on average. Each sub-filter has half the rate of the one before,
 * and the first has half of the whole. */
static double imply_error_rate(double bytes, double capacity, double filters, double growth)
{
    /* RedisBloom counts its own structures in the size. */
    const double bits = 8 * (bytes - 32 - 64 * filters);
    double weight = 1, weights = 0, halvings = 0;

    for (int i = 0; i < filters && i < MOST_SUB_FILTERS; i++) {
        weights += weight;
        halvings += weight * (i + 1);
        weight *= growth;
    }
    return fmin(exp2(halvings / weights - bits / capacity * M_LN2), BS_USUAL_ERROR_RATE);
}

static void read_info(const bs_reply *info, bs_live *live)
{
    const double filters = (double)bs_reply_int(bs_reply_field(info, "Number of filters"));
    const double growth = (double)bs_reply_int(bs_reply_field(info, "Expansion rate"));
    const double capacity = (double)bs_reply_int(bs_reply_field(info, "Capacity"));
    /* That is the capacity of all sub-filters, each `growth` times the one before. */
    const double firsts = growth > 1 ? (pow(growth, filters) - 1) / (growth - 1) : filters;

    live->bytes = (uint64_t)bs_reply_int(bs_reply_field(info, "Size"));
    live->items = (uint64_t)bs_reply_int(bs_reply_field(info, "Number of items inserted"));
    live->shape.capacity = (uint64_t)(capacity / fmax(firsts, 1));
    live->shape.error_rate = strtod(bs_reply_text(bs_reply_field(info, "Error rate")), NULL);
    live->implied_error_rate = imply_error_rate((double)live->bytes, capacity, filters, growth);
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

static bool inspect_key(bs_store *store, bs_key_role key, bs_live *live, bs_error *err)
{
    bs_redis *redis = store->redis;

    bs_store_command(store, 0, key, "TYPE");
    bs_store_command(store, 0, key, "BF.INFO");
    bs_store_command(store, 0, key, "BF.SCANDUMP");
    bs_redis_int(redis, 0);
    if (!bs_store_send(store, err) || !bs_reply_ok(bs_redis_reply(redis, REPLY_TYPE), err))
        return false;

    const char *type = bs_reply_text(bs_redis_reply(redis, REPLY_TYPE));
    const bs_reply *info = bs_redis_reply(redis, REPLY_INFO);
    if (failed_with(info, "ERR unknown command"))
        return bs_fail(err, BS_ERR_FAILED, OTHER_SERVERS,
                       "this Redis has no BF.* commands, which format redisbloom needs");
    if (!bs_is_module_type(type)) {
        if (strcmp(type, "none") != 0)
            bs_live_mark_foreign(live, store->key, type);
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

static bool inspect(bs_store *store, uint32_t shards, bs_live *live, bs_error *err)
{
    (void)shards;
    return inspect_key(store, BS_KEY_LIVE, live, err);
}

static bool recognise(bs_store *store, const bs_state *state, const bs_live *live, bool *same,
                      bs_error *err)
{
    const bs_published *published = &state->published;

    (void)store, (void)err;
    *same = live->items >= (uint64_t)published->items
            && (published->reserved == 0 || live->shape.capacity == (uint64_t)published->reserved);
    return true;
}

/* Sends one command, and checks that its reply has a good element for each member. */
static bool run_on_members(bs_store *store, const bs_bytes *members, size_t count, bs_error *err)
{
    for (size_t i = 0; i < count; i++)
        bs_redis_bytes(store->redis, members[i]);
    if (!bs_store_run(store, err))
        return false;

    const bs_reply *reply = bs_redis_reply(store->redis, 0);
    for (size_t i = 0; i < bs_reply_count(reply); i++)
        if (!bs_reply_ok(bs_reply_at(reply, i), err))
            return false;
    return bs_reply_count(reply) == count
           || bs_fail(err, BS_ERR_FAILED, "see that the filter still exists, and try again",
                      "Redis answered for %zu of %zu members", bs_reply_count(reply), count);
}

static bool contains(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                     size_t count, bloomswap_answer *answers, bs_error *err)
{
    (void)layout;
    for (size_t done = 0; done < count; done += MEMBERS_PER_COMMAND) {
        const size_t taken = bs_min(count - done, MEMBERS_PER_COMMAND);

        bs_store_command(store, 0, BS_KEY_LIVE, "BF.MEXISTS");
        if (!run_on_members(store, members + done, taken, err))
            return false;
        for (size_t i = 0; i < taken; i++)
            answers[done + i] = bs_reply_int(bs_reply_at(bs_redis_reply(store->redis, 0), i))
                                    ? BLOOMSWAP_MAYBE
                                    : BLOOMSWAP_ABSENT;
    }
    return true;
}

static bool add(bs_store *store, const bs_layout *layout, const bs_bytes *members, size_t count,
                bs_error *err)
{
    (void)layout;
    for (size_t done = 0; done < count; done += MEMBERS_PER_COMMAND) {
        bs_store_command(store, 0, BS_KEY_LIVE, "BF.INSERT");
        bs_redis_text(store->redis, "NOCREATE");
        bs_redis_text(store->redis, "ITEMS");
        if (!run_on_members(store, members + done, bs_min(count - done, MEMBERS_PER_COMMAND), err))
            return false;
    }
    return true;
}

static bool create(bs_shadow *shadow, uint32_t shard, bs_bytes image, uint64_t members,
                   bs_error *err)
{
    bs_redis *redis = bs_shadow_queue_create(shadow, shard, bs_lua_create_loaded);
    uint8_t header[BS_REDISBLOOM_HEADER_BYTES];

    (void)image, (void)err;
    bs_redisbloom_header_write(&shadow->layout.shape, members, header);
    bs_redis_int(redis, 1);
    bs_redis_bytes(redis, (bs_bytes){header, sizeof header});
    shadow->published.items = (int64_t)members;
    shadow->published.reserved = (int64_t)shadow->layout.shape.capacity;
    return true;
}

/* Zeros too, since older modules do not clear a new filter's memory. */
static bool write_chunk(bs_shadow *shadow, uint32_t shard, size_t offset, bs_bytes chunk)
{
    bs_redis *redis = bs_shadow_queue(shadow, shard, bs_lua_write_chunk);

    bs_redis_int(redis, (int64_t)(offset + chunk.size + 1));
    bs_redis_bytes(redis, chunk);
    return true;
}

static void insert(bs_shadow *shadow, const bs_bytes *members, size_t count)
{
    bs_redis *redis = shadow->lease->store->redis;

    for (size_t i = 0; i < count; i++) {
        if (i % MEMBERS_PER_SCRIPT == 0)
            bs_shadow_queue(shadow, 0, bs_lua_write_members);
        bs_redis_bytes(redis, members[i]);
    }
}

static bool refuses_chunks(bs_store *store, bool *refuses, bs_error *err)
{
    /* With these arguments each can only fail, and the way it fails is the answer. Redis counts a
     * command's arguments before it asks the ACL. */
    bs_redis_text(bs_store_command(store, 0, BS_KEY_STAGED, "BF.LOADCHUNK"), "x");
    bs_redis_text(store->redis, "x");
    bs_store_command(store, 0, BS_KEY_STAGED, "BF.INSERT");
    if (!bs_store_send(store, err))
        return false;
    if (failed_with(bs_redis_reply(store->redis, 1), "ERR unknown command"))
        return bs_fail(err, BS_ERR_FAILED, OTHER_SERVERS,
                       "this server's BF.* commands lack BF.INSERT, which format redisbloom needs");

    const bs_reply *reply = bs_redis_reply(store->redis, 0);
    *refuses = failed_with(reply, "ERR unknown command") || failed_with(reply, "NOPERM");
    return true;
}

static void reserve(bs_shadow *shadow)
{
    bs_redis *redis = bs_shadow_queue_create(shadow, 0, bs_lua_create_reserved);

    bs_store_real(shadow->lease->store, shadow->layout.shape.error_rate);
    bs_redis_int(redis, (int64_t)shadow->layout.shape.capacity);
}

static bool measure(bs_shadow *shadow, uint64_t *bytes, bs_error *err)
{
    bs_live built = {0};

    if (!inspect_key(shadow->lease->store, BS_KEY_SHADOW, &built, err))
        return false;
    shadow->published.items = (int64_t)built.items;
    shadow->published.reserved = (int64_t)built.shape.capacity;
    *bytes = built.bytes;
    return true;
}

static const bs_server_build MEMBER_BY_MEMBER = {
    .reason = "this server offers no BF.LOADCHUNK",
    .size_limit = "bf.bloom-memory-usage-limit",
    .is_needed = refuses_chunks,
    .reserve = reserve,
    .measure = measure,
};

const bs_storage bs_storage_module = {
    .name = "module",
    .inspect = inspect,
    .recognise = recognise,
    .contains = contains,
    .add = add,
    .create = create,
    .write = write_chunk,
    .insert = insert,
    .swap = bs_shadow_queue_bare_swap,
    .server_build = &MEMBER_BY_MEMBER,
};
