#include "store/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct bs_key_name {
    size_t size;
    uint8_t data[];
} key_name;

bs_store *bs_store_new(const bs_redis_config *config, bs_bytes key, const bs_format *format,
                       bs_waiter *waiter, bs_error *err)
{
    bs_store *store = bs_alloc(1, sizeof *store, err);

    if (!store || !bs_connection_take(&store->connection, config, err)) {
        free(store);
        return NULL;
    }
    store->redis = store->connection.redis;
    store->waiter = waiter;
    store->key = key;
    store->format = format;
    store->storage = bs_storage_of(format);
    (void)snprintf(store->token, sizeof store->token, "%016" PRIx64, bs_random());
    return store;
}

void bs_store_free(bs_store *store)
{
    if (!store)
        return;
    for (size_t shard = 0; shard < store->named_shards; shard++)
        for (size_t role = 0; role < BS_KEY_COUNT; role++)
            free(store->names[shard][role]);
    bs_client_free(store->client);
    bs_connection_give_back(&store->connection);
    free(store);
}

void bs_store_reconnect(bs_store *store)
{
    bs_client_free(store->client);
    store->client = NULL;
    store->redis = store->connection.redis;
}

/* NULL if memory runs out. */
static key_name *name_key(const bs_store *store, uint32_t shard, bs_key_role role)
{
    static const char *const HELPERS[BS_KEY_COUNT] = {
        [BS_KEY_LEASE] = "lease", [BS_KEY_SHADOW] = "shadow-",  [BS_KEY_STAGED] = "staged-",
        [BS_KEY_STATE] = "state", [BS_KEY_JOURNAL] = "journal",
    };
    BS_SCOPED(bs_buffer) live = {0}, other = {0};

    bs_key_shard(store->key, shard, &live);
    if (role == BS_KEY_CONFIG)
        store->storage->name_config(bs_buffer_bytes(&live), &other);
    else if (role != BS_KEY_LIVE)
        bs_key_helper(bs_buffer_bytes(&live), HELPERS[role], &other);
    if (role == BS_KEY_SHADOW || role == BS_KEY_STAGED)
        bs_buffer_printf(&other, "%s", store->token);

    const bs_bytes name = bs_buffer_bytes(role == BS_KEY_LIVE ? &live : &other);
    key_name *copy = live.failed || other.failed ? NULL : malloc(sizeof *copy + name.size);

    if (copy) {
        copy->size = name.size;
        memcpy(copy->data, name.data, name.size);
    }
    return copy;
}

bs_bytes bs_store_key(bs_store *store, uint32_t shard, bs_key_role role)
{
    key_name **name = &store->names[shard][role];

    if (!*name)
        *name = name_key(store, shard, role);
    if (shard >= store->named_shards)
        store->named_shards = shard + 1;
    store->out_of_memory |= !*name;
    return *name ? (bs_bytes){(*name)->data, (*name)->size} : bs_text("");
}

bs_redis *bs_store_command(bs_store *store, uint32_t shard, bs_key_role role, const char *name)
{
    bs_redis_key_command(store->redis, bs_store_key(store, shard, role), name);
    return store->redis;
}

bs_redis *bs_store_script(bs_store *store, uint32_t shard, const char *script,
                          const bs_key_role *keys)
{
    bs_bytes names[BS_KEY_COUNT];
    size_t count = 0;

    for (; keys[count] != BS_KEY_NONE; count++)
        names[count] = bs_store_key(store, shard, keys[count]);
    bs_redis_script(store->redis, script, names, count);
    return store->redis;
}

void bs_store_real(bs_store *store, double argument)
{
    char text[32];

    (void)snprintf(text, sizeof text, "%.15g", argument);
    bs_redis_text(store->redis, text);
}

static void queue_for_each_key(bs_store *store, const char *command, int64_t argument)
{
    for (uint32_t shard = 0; shard < store->named_shards; shard++) {
        for (bs_key_role role = BS_KEY_LIVE; role < BS_KEY_COUNT; role++) {
            if (!store->names[shard][role])
                continue;
            bs_store_command(store, shard, role, command);
            if (argument > 0)
                bs_redis_int(store->redis, argument);
        }
    }
}

static bool finish_pipeline(bs_store *store, bs_error *err)
{
    if (store->expiry_ms > 0)
        queue_for_each_key(store, "PEXPIRE", store->expiry_ms);
    if (store->out_of_memory)
        bs_error_no_memory(err);
    return !store->out_of_memory;
}

bool bs_store_send(bs_store *store, bs_error *err)
{
    return finish_pipeline(store, err) && bs_redis_send(store->redis, err);
}

bool bs_store_run(bs_store *store, bs_error *err)
{
    return finish_pipeline(store, err) && bs_redis_run(store->redis, err);
}

bool bs_store_read_config(bs_store *store, const char *name, const bs_reply **value, bs_error *err)
{
    bs_redis_command(store->redis, store->key, "CONFIG");
    bs_redis_text(store->redis, "GET");
    bs_redis_text(store->redis, name);
    if (!bs_store_send(store, err))
        return false;
    *value = bs_reply_at(bs_redis_reply(store->redis, 0), 1);
    return true;
}

/* A script needs the right to read and to write each key that it names, whatever it does. */
static bool check_key(bs_store *store, uint32_t shard, bs_key_role role, bs_error *err)
{
    bs_store_script(store, shard, "return 1", BS_KEYS(role));
    if (!bs_store_send(store, err))
        return false;

    const char *answer = bs_reply_text(bs_redis_reply(store->redis, 0));
    if (strstr(answer, "NOPERM ") != answer || strstr(answer, "to run the"))
        return bs_redis_reply_ok(store->redis, 0, err);
    return bs_fail(err, BS_ERR_FAILED, "allow it with ACL SETUSER USER ~PATTERN",
                   "the Redis user may not read and write %s",
                   bs_key_label_of(bs_store_key(store, shard, role)).text);
}

bool bs_store_check_keys(bs_store *store, uint32_t shards, bs_error *err)
{
    for (uint32_t shard = 0; shard < shards; shard++)
        if (!check_key(store, shard, BS_KEY_LIVE, err)
            || !check_key(store, shard, BS_KEY_LEASE, err))
            return false;
    return !store->storage->name_config || check_key(store, 0, BS_KEY_CONFIG, err);
}

void bs_store_erase(bs_store *store)
{
    bs_error ignored;

    queue_for_each_key(store, "UNLINK", 0);
    (void)bs_store_send(store, &ignored);
}
