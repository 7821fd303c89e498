/* The right to rebuild one filter. Each shard has a lease key of its own, in its cluster slot, and
 * every script that writes checks it, so a worker that wakes after its time can do no harm. */
#ifndef BS_STORE_LEASE_H
#define BS_STORE_LEASE_H

#include "redis/redis.h"

typedef enum {
    BS_KEY_LIVE,
    BS_KEY_LEASE,
    BS_KEY_JOURNAL,
    BS_KEY_SHADOW,
    BS_KEY_OLD, /* the old filter, for an instant inside the swap */
    BS_KEY_COUNT,
} bs_key_role;

typedef struct bs_lease bs_lease;

/* Takes shard 0, or fails with BS_ERR_BUSY, naming the holder. Borrows redis. */
bs_lease *bs_lease_take(bs_redis *redis, const char *key, int64_t ttl_ms, bs_error *err);
/* Takes the other shards, once their number is known. */
bool bs_lease_widen(bs_lease *lease, uint32_t shards, bs_error *err);
/* Keeps the lease and the helper keys alive. Cheap: it talks to Redis only when that is due. */
bool bs_lease_renew(bs_lease *lease, bs_error *err);
/* Deletes the shadows and the lease as far as Redis can be reached. Accepts NULL. */
void bs_lease_release(bs_lease *lease);

bs_redis *bs_lease_redis(const bs_lease *lease);
int64_t bs_lease_ttl_ms(const bs_lease *lease);
uint32_t bs_lease_shards(const bs_lease *lease);
const char *bs_lease_key(const bs_lease *lease, uint32_t shard, bs_key_role role);

/* The keys that a script takes after the lease itself. */
#define BS_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Queues a script that includes held.lua, with its first argument. */
void bs_lease_script(bs_lease *lease, uint32_t shard, const char *script, const char *const *keys);
/* Queues a script that includes step.lua, with its first two arguments. */
void bs_lease_step(bs_lease *lease, uint32_t shard, const char *script, const char *const *keys);
/* bs_redis_run that also fails if one of those scripts refused. */
bool bs_lease_run(bs_lease *lease, bs_error *err);

/* Writes who holds the filter at `key`, such as "host:pid", or "" if nobody does. */
bool bs_lease_holder(bs_redis *redis, const char *key, char *out, size_t size, bs_error *err);

#endif
