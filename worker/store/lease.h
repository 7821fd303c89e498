/* The right to write to one filter. Each shard has a lease key of its own, in its cluster slot, and
 * every script that writes checks it, so a worker that wakes after its time can do no harm. */
#ifndef BS_STORE_LEASE_H
#define BS_STORE_LEASE_H

#include "store/store.h"

typedef struct {
    bs_store *store;
    int64_t ttl_ms, renewed_ms;
    bs_keepalive renewal;
    bool for_recheck;
    uint32_t shards;
    int64_t steps[BS_MAX_SHARDS];
    size_t queued, sent; /* scripts, since the last run and in it */
} bs_lease;

/* Takes shard 0, or fails with BS_ERR_BUSY, naming the holder. Borrows the store, whose waiter
 * then keeps the lease and the helper keys alive. */
bs_lease *bs_lease_take(bs_store *store, int64_t ttl_ms, bool for_recheck, bs_error *err);
/* Takes the other shards, once their number is known. */
bool bs_lease_widen(bs_lease *lease, uint32_t shards, bs_error *err);
/* Deletes the shadows and the lease as far as Redis can be reached. Accepts NULL. */
void bs_lease_release(bs_lease *lease);

/* Queues a script that includes held.lua, with its first argument. `keys`, which may be NULL, are
 * those after the lease itself. Returns the handle on which to append the other arguments. */
bs_redis *bs_lease_script(bs_lease *lease, uint32_t shard, const char *script,
                          const bs_key_role *keys);
/* The same for a script that includes step.lua, with its first two arguments. */
bs_redis *bs_lease_step(bs_lease *lease, uint32_t shard, const char *script,
                        const bs_key_role *keys);
/* Sends those scripts, and fails if one of them refused. */
bool bs_lease_run(bs_lease *lease, bs_error *err);

/* A follower keeps its lease until it is asked for it. It says that it would give the lease up, and
 * learns whether anyone wants it. */
bool bs_lease_offer(bs_lease *lease, bool *wanted, bs_error *err);
/* For a worker that found the filter busy. `coming` tells whether to wait for the lease. */
bool bs_lease_ask(bs_store *store, bool *coming, bs_error *err);

typedef struct {
    char name[128]; /* such as "host:pid"; empty if nobody holds the filter */
    bool follows, rechecks;
} bs_holder;

bool bs_lease_holder(bs_store *store, bs_holder *holder, bs_error *err);

#endif
