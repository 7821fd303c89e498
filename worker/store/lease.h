/* The right to write to one filter. Each shard has a lease key of its own, in its cluster slot, and
 * every script that writes checks it, so a worker that wakes after its time can do no harm. */
#ifndef BS_STORE_LEASE_H
#define BS_STORE_LEASE_H

#include "store/store.h"

typedef struct {
    bs_store *store;
    int64_t ttl_ms, renewed_ms;
    bs_keepalive renewal; /* extends the lease whenever the store's waiter ticks */
    bool for_recheck;
    uint32_t shards;              /* how many shards' leases are held */
    int64_t steps[BS_MAX_SHARDS]; /* the number of each shard's last numbered write */
    size_t queued, sent; /* scripts that wait for bs_lease_run, and those that it last sent */
} bs_lease;

/* Takes the lease of shard 0, or fails with BS_ERR_BUSY and names the holder. Borrows the store.
 * From then on, each wait of the store's waiter renews the lease and the expiry of the helper
 * keys. */
bs_lease *bs_lease_take(bs_store *store, int64_t ttl_ms, bool for_recheck, bs_error *err);
/* Takes the other shards, once their number is known. */
bool bs_lease_widen(bs_lease *lease, uint32_t shards, bs_error *err);
/* Deletes the shadows and the lease as far as Redis can be reached. Accepts NULL. */
void bs_lease_release(bs_lease *lease);

/* Queues a script that includes held.lua, which checks the lease. The lease's key and our token are
 * passed first. `keys` lists the further keys, and may be NULL. Returns the handle on which to
 * append the other arguments. */
bs_redis *bs_lease_script(bs_lease *lease, uint32_t shard, const char *script,
                          const bs_key_role *keys);
/* Queues a numbered write: a script that includes step.lua, and also gets the write's number. Redis
 * refuses it if an earlier write was lost, and applies it once even if it is sent twice. */
bs_redis *bs_lease_step(bs_lease *lease, uint32_t shard, const char *script,
                        const bs_key_role *keys);
/* Sends the queued scripts, and fails if one of them refused. */
bool bs_lease_run(bs_lease *lease, bs_error *err);

/* A follower holds its lease until another worker asks for it. This notes in the lease that it can
 * be asked for, and sets `wanted` if someone has asked. */
bool bs_lease_offer(bs_lease *lease, bool *wanted, bs_error *err);
/* Asks the holder of the lease to hand it over. Sets `coming` if it is worth waiting for, because
 * the holder is a follower or is only rechecking. */
bool bs_lease_ask(bs_store *store, bool *coming, bs_error *err);

/* Who holds a filter's lease, and whether that worker is following or only rechecking. */
typedef struct {
    char name[128]; /* such as "host:pid"; empty if nobody holds the filter */
    bool follows, rechecks;
} bs_holder;

bool bs_lease_holder(bs_store *store, bs_holder *holder, bs_error *err);

#endif
