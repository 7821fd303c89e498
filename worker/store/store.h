/* One filter's keys, and the connection that reaches them. */
#ifndef BS_STORE_STORE_H
#define BS_STORE_STORE_H

#include "native/client.h"
#include "native/keys.h"
#include "redis/redis.h"
#include "redis_server/connections.h"
#include "runtime/wait.h"
#include "store/storage.h"

typedef enum {
    BS_KEY_NONE, /* ends a list */
    BS_KEY_LIVE,
    BS_KEY_LEASE,
    BS_KEY_SHADOW,
    BS_KEY_STAGED, /* a large shadow, while it is sent whole */
    BS_KEY_STATE,  /* of shard 0 only */
    BS_KEY_JOURNAL,
    BS_KEY_CONFIG, /* if the storage has one */
    BS_KEY_COUNT,
} bs_key_role;

#define BS_KEYS(...) ((const bs_key_role[]){__VA_ARGS__, BS_KEY_NONE})

struct bs_store {
    bs_connection connection;
    bs_redis *redis;   /* the connection's handle, for arguments and replies */
    bs_client *client; /* a native filter's client, made on first use; it caches the headers */
    bs_waiter *waiter;
    bs_bytes key;
    const bs_format *format;
    const bs_storage *storage;
    bool loses_bits; /* a follower or the application clears bits on purpose */
    bool segmented;  /* the live key was segmented (live_bits.h) when it was last inspected */
    const bs_last_shape *last_shape; /* in case Redis loses the state; or NULL */
    /* Tells this worker from any other. It is in the shadow's name, so no late write of an earlier
     * worker can reach our shadow. */
    char token[17];
    bool in_batch; /* it reads through a transcript, as one of many filters (batch.h) */
    /* If this is not 0, each pipeline ends by giving this expiry to all of the filter's keys. The
     * tiny filter that `check` builds must not outlast it. */
    int64_t expiry_ms;
    bool out_of_memory; /* a key or a script could not be put together, so nothing may be sent */
    uint32_t named_shards;
    /* The keys' names, each made when it is first needed. The table holds only pointers, since
     * every poll of every filter makes a new store and zeroes it. */
    struct bs_key_name *names[BS_MAX_SHARDS][BS_KEY_COUNT];
};

/* Copies config and borrows the rest. Connects on first use. */
bs_store *bs_store_new(const bs_redis_config *config, bs_bytes key, const bs_format *format,
                       bs_waiter *waiter, bs_error *err);
/* Accepts NULL. */
void bs_store_free(bs_store *store);

/* Call this after replacing the handle in `connection`. */
void bs_store_reconnect(bs_store *store);

/* Returns the name of one of a shard's keys, which lasts as long as the store. */
bs_bytes bs_store_key(bs_store *store, uint32_t shard, bs_key_role role);

/* Each queues a command, and returns the handle on which to append its further arguments. */
bs_redis *bs_store_command(bs_store *store, uint32_t shard, bs_key_role role, const char *name);
bs_redis *bs_store_script(bs_store *store, uint32_t shard, const char *script,
                          const bs_key_role *keys);
/* Appends a floating-point argument to the last command. */
void bs_store_real(bs_store *store, double argument);

/* These work as bs_redis_send and bs_redis_run, but fail without sending if `out_of_memory` is
 * set. */
bool bs_store_send(bs_store *store, bs_error *err);
bool bs_store_run(bs_store *store, bs_error *err);

/* Runs CONFIG GET on the key's node. The value lasts until the next command. It reads as "" or 0 if
 * the server denies CONFIG, as managed ones do. */
bool bs_store_read_config(bs_store *store, const char *name, const bs_reply **value, bs_error *err);

/* Fails unless the Redis user may read and write the keys of this many shards. Writes nothing. */
bool bs_store_check_keys(bs_store *store, uint32_t shards, bs_error *err);
/* Deletes each key that has been named so far, as far as Redis allows. */
void bs_store_erase(bs_store *store);

#endif
