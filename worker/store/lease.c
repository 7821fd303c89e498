#include "store/lease.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "embedded/lua.h"

enum { RENEWALS_PER_TTL = 5 };

static const struct {
    const char *word, *cause, *remedy;
} REFUSALS[] = {
    {"lease", "the lease was lost: it expired, was evicted or was deleted",
     "run again; if the worker or Redis stalls for long, raise `lease`"},
    {"lost_write", "Redis lost writes of this rebuild, as in a failover or a restart", "run again"},
    {"vanished", "the filter being written vanished: it was evicted or deleted",
     "run again, and give Redis room for a second copy of the filter"},
    {"journal", "the journal vanished, and with it the members added meanwhile",
     "run again, and give Redis room so that it evicts nothing"},
    {"live", "the live key was deleted or replaced during the rebuild",
     "run again, and see that nothing else writes to this key"},
    {"config", "Redisson's config hash changed during the rebuild",
     "run again; if it recurs, give every application the same numbers in tryInit"},
};

static bool was_granted(const bs_reply *reply, bs_error *err)
{
    if (bs_reply_kind_of(reply) != BS_REPLY_ARRAY)
        return true;
    bs_error_set(err, BS_ERR_BUSY, "", "another worker (%s) holds the filter",
                 bs_reply_text(bs_reply_at(reply, 0)));
    bs_error_remedy(err, "let it finish; if it has died, its lease ends in %.1f s",
                    (double)bs_reply_int(bs_reply_at(reply, 1)) / 1000);
    return false;
}

bool bs_lease_widen(bs_lease *lease, uint32_t shards, bs_error *err)
{
    char host[64] = "";
    char owner[96];

    (void)gethostname(host, sizeof host - 1);
    (void)snprintf(owner, sizeof owner, "%s:%ld", host, (long)getpid());
    while (lease->shards < shards) {
        bs_redis *redis = bs_lease_script(lease, lease->shards++, bs_lua_lease_take, NULL);

        bs_redis_int(redis, lease->ttl_ms);
        bs_redis_text(redis, owner);
        bs_redis_int(redis, lease->for_recheck);
    }
    if (!bs_lease_run(lease, err))
        return false;
    for (size_t i = 0; i < lease->sent; i++)
        if (!was_granted(bs_redis_reply(lease->store->redis, i), err))
            return false;
    return true;
}

static bool renew(void *owner, bs_error *err)
{
    bs_lease *lease = owner;
    const int64_t now_ms = bs_clock_ms();

    if (now_ms - lease->renewed_ms < lease->ttl_ms / RENEWALS_PER_TTL)
        return true;
    lease->renewed_ms = now_ms;
    for (uint32_t shard = 0; shard < lease->shards; shard++)
        bs_redis_int(bs_lease_script(lease, shard, bs_lua_lease_renew, NULL), lease->ttl_ms);
    if (!bs_lease_run(lease, err))
        return false;
    /* One key a command: naming an absent key beside another stalls during a slot migration. */
    for (uint32_t shard = 0; shard < lease->shards; shard++)
        for (const bs_key_role *key = BS_KEYS(BS_KEY_JOURNAL, BS_KEY_SHADOW); *key; key++)
            bs_redis_int(bs_store_command(lease->store, shard, *key, "PEXPIRE"), lease->ttl_ms);
    return bs_store_run(lease->store, err);
}

bs_lease *bs_lease_take(bs_store *store, int64_t ttl_ms, bool for_recheck, bs_error *err)
{
    bs_lease *lease = bs_alloc(1, sizeof *lease, err);

    if (!lease)
        return NULL;
    *lease = (bs_lease){
        .store = store,
        .ttl_ms = ttl_ms,
        .for_recheck = for_recheck,
        .renewed_ms = bs_clock_ms(),
        .renewal = {.run = renew, .owner = lease},
    };
    if (!bs_lease_widen(lease, 1, err)) {
        free(lease);
        return NULL;
    }
    bs_keepalive_add(store->waiter, &lease->renewal);
    return lease;
}

void bs_lease_release(bs_lease *lease)
{
    bs_error ignored;

    if (!lease)
        return;
    bs_keepalive_remove(lease->store->waiter, &lease->renewal);
    /* Shard 0 goes last, so that whoever takes it next finds the others free. */
    for (uint32_t shard = lease->shards; shard-- > 0;) {
        bs_store_command(lease->store, shard, BS_KEY_SHADOW, "UNLINK");
        bs_lease_script(lease, shard, bs_lua_lease_release, NULL);
        if (shard <= 1 && !bs_store_send(lease->store, &ignored))
            break;
    }
    free(lease);
}

bs_redis *bs_lease_script(bs_lease *lease, uint32_t shard, const char *script,
                          const bs_key_role *keys)
{
    bs_key_role all[BS_KEY_COUNT] = {BS_KEY_LEASE};

    for (size_t i = 0; keys && keys[i] != BS_KEY_NONE; i++)
        all[i + 1] = keys[i];
    lease->queued++;
    bs_redis_text(bs_store_script(lease->store, shard, script, all), lease->store->token);
    return lease->store->redis;
}

bs_redis *bs_lease_step(bs_lease *lease, uint32_t shard, const char *script,
                        const bs_key_role *keys)
{
    bs_redis_int(bs_lease_script(lease, shard, script, keys), ++lease->steps[shard]);
    return lease->store->redis;
}

static bool was_accepted(const bs_redis *redis, size_t index, bs_error *err)
{
    const bs_reply *reply = bs_redis_reply(redis, index);

    if (bs_reply_kind_of(reply) != BS_REPLY_BYTES)
        return bs_redis_reply_ok(redis, index, err);
    for (size_t i = 0; i < BS_COUNT(REFUSALS); i++)
        if (strcmp(bs_reply_text(reply), REFUSALS[i].word) == 0)
            return bs_fail(err, BS_ERR_FAILED, REFUSALS[i].remedy, "%s", REFUSALS[i].cause);
    return bs_fail(err, BS_ERR_FAILED, "report this as a bug", "a script gave an unknown answer");
}

bool bs_lease_run(bs_lease *lease, bs_error *err)
{
    lease->sent = lease->queued;
    lease->queued = 0;
    if (lease->sent > 0 && !bs_store_send(lease->store, err))
        return false;
    for (size_t i = 0; i < lease->sent; i++)
        if (!was_accepted(lease->store->redis, i, err))
            return false;
    return true;
}

bool bs_lease_offer(bs_lease *lease, bool *wanted, bs_error *err)
{
    const bs_redis *redis = bs_lease_script(lease, 0, bs_lua_handover_offer, NULL);

    if (!bs_lease_run(lease, err))
        return false;
    *wanted = bs_reply_int(bs_redis_reply(redis, 0)) == 1;
    return true;
}

bool bs_lease_ask(bs_store *store, bool *coming, bs_error *err)
{
    bs_store_script(store, 0, bs_lua_handover_ask, BS_KEYS(BS_KEY_LEASE));
    if (!bs_store_run(store, err))
        return false;
    *coming = bs_reply_int(bs_redis_reply(store->redis, 0)) == 1;
    return true;
}

bool bs_lease_holder(bs_store *store, bs_holder *holder, bs_error *err)
{
    bs_redis_text(bs_store_command(store, 0, BS_KEY_LEASE, "HMGET"), "owner");
    bs_redis_text(store->redis, "offered");
    bs_redis_text(store->redis, "recheck");
    if (!bs_store_run(store, err))
        return false;

    const bs_reply *values = bs_redis_reply(store->redis, 0);
    (void)snprintf(holder->name, sizeof holder->name, "%s", bs_reply_text(bs_reply_at(values, 0)));
    holder->follows = bs_reply_int(bs_reply_at(values, 1)) != 0;
    holder->rechecks = bs_reply_int(bs_reply_at(values, 2)) != 0;
    return true;
}
