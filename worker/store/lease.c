#include "store/lease.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "embedded/lua.h"
#include "native/keys.h"

enum { RENEWALS_PER_TTL = 5, MAX_SCRIPT_KEYS = 8 };

typedef struct {
    bs_buffer keys[BS_KEY_COUNT];
    int64_t step;
} claim;

struct bs_lease {
    bs_redis *redis;
    int64_t ttl_ms;
    int64_t renewed_ms;
    char token[17];
    claim *claims;
    uint32_t shards;
    size_t scripts; /* queued since the last run */
};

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

static bool name_keys(claim *shard, const char *key, uint32_t number, const char *token,
                      bs_error *err)
{
    char shadow[32];

    /* With the token in its name, no late write of an earlier worker can reach our shadow. */
    (void)snprintf(shadow, sizeof shadow, "shadow-%s", token);
    const char *roles[BS_KEY_COUNT] = {NULL, "lease", "journal", shadow, "old"};

    bs_key_shard(key, number, &shard->keys[BS_KEY_LIVE]);
    for (int role = BS_KEY_LIVE; role < BS_KEY_COUNT; role++) {
        if (roles[role])
            bs_key_helper(shard->keys[BS_KEY_LIVE].data, roles[role], &shard->keys[role]);
        if (!bs_buffer_ok(&shard->keys[role], err))
            return false;
    }
    return true;
}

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

static bool take_shards(bs_lease *lease, const char *key, uint32_t shards, bs_error *err)
{
    const uint32_t first = lease->shards;
    claim *claims = realloc(lease->claims, shards * sizeof *claims);
    char host[64] = "";
    char owner[96];

    if (!claims) {
        bs_error_no_memory(err);
        return false;
    }
    lease->claims = claims;
    while (lease->shards < shards) {
        uint32_t shard = lease->shards++;
        claims[shard] = (claim){0};
        if (!name_keys(&claims[shard], key, shard, lease->token, err))
            return false;
    }

    (void)gethostname(host, sizeof host - 1);
    (void)snprintf(owner, sizeof owner, "%s:%ld", host, (long)getpid());
    for (uint32_t shard = first; shard < shards; shard++) {
        bs_lease_script(lease, shard, bs_lua_lease_take, NULL);
        bs_redis_int(lease->redis, lease->ttl_ms);
        bs_redis_text(lease->redis, owner);
    }
    if (!bs_lease_run(lease, err))
        return false;
    for (uint32_t shard = first; shard < shards; shard++)
        if (!was_granted(bs_redis_reply(lease->redis, shard - first), err))
            return false;
    return true;
}

static void free_lease(bs_lease *lease)
{
    for (uint32_t shard = 0; shard < lease->shards; shard++)
        for (int role = 0; role < BS_KEY_COUNT; role++)
            bs_buffer_free(&lease->claims[shard].keys[role]);
    free(lease->claims);
    free(lease);
}

bs_lease *bs_lease_take(bs_redis *redis, const char *key, int64_t ttl_ms, bs_error *err)
{
    bs_lease *lease = bs_alloc(1, sizeof *lease, err);

    if (!lease)
        return NULL;
    *lease = (bs_lease){.redis = redis, .ttl_ms = ttl_ms, .renewed_ms = bs_clock_ms()};
    (void)snprintf(lease->token, sizeof lease->token, "%016" PRIx64, bs_random());
    if (take_shards(lease, key, 1, err))
        return lease;
    free_lease(lease);
    return NULL;
}

bool bs_lease_widen(bs_lease *lease, uint32_t shards, bs_error *err)
{
    return shards <= lease->shards
           || take_shards(lease, bs_lease_key(lease, 0, BS_KEY_LIVE), shards, err);
}

static void queue_on_key(bs_lease *lease, uint32_t shard, const char *command, bs_key_role role)
{
    const char *key = bs_lease_key(lease, shard, role);

    bs_redis_command(lease->redis, key, command);
    bs_redis_text(lease->redis, key);
}

bool bs_lease_renew(bs_lease *lease, bs_error *err)
{
    int64_t now = bs_clock_ms();

    if (now - lease->renewed_ms < lease->ttl_ms / RENEWALS_PER_TTL)
        return true;
    lease->renewed_ms = now;
    for (uint32_t shard = 0; shard < lease->shards; shard++) {
        bs_lease_script(lease, shard, bs_lua_lease_renew, NULL);
        bs_redis_int(lease->redis, lease->ttl_ms);
    }
    if (!bs_lease_run(lease, err))
        return false;
    /* One key a command: naming an absent key beside another stalls during a slot migration. */
    for (uint32_t shard = 0; shard < lease->shards; shard++) {
        for (bs_key_role role = BS_KEY_JOURNAL; role <= BS_KEY_SHADOW; role++) {
            queue_on_key(lease, shard, "PEXPIRE", role);
            bs_redis_int(lease->redis, lease->ttl_ms);
        }
    }
    return bs_redis_run(lease->redis, err);
}

void bs_lease_release(bs_lease *lease)
{
    bs_error ignored;

    if (!lease)
        return;
    /* Shard 0 goes last, so that whoever takes it next finds the others free. */
    for (uint32_t shard = lease->shards; shard-- > 0;) {
        queue_on_key(lease, shard, "UNLINK", BS_KEY_SHADOW);
        bs_lease_script(lease, shard, bs_lua_lease_release, NULL);
        if (shard <= 1 && !bs_redis_send(lease->redis, &ignored))
            break;
    }
    free_lease(lease);
}

bs_redis *bs_lease_redis(const bs_lease *lease)
{
    return lease->redis;
}

int64_t bs_lease_ttl_ms(const bs_lease *lease)
{
    return lease->ttl_ms;
}

uint32_t bs_lease_shards(const bs_lease *lease)
{
    return lease->shards;
}

const char *bs_lease_key(const bs_lease *lease, uint32_t shard, bs_key_role role)
{
    return bs_buffer_text(&lease->claims[shard].keys[role]);
}

void bs_lease_script(bs_lease *lease, uint32_t shard, const char *script, const char *const *keys)
{
    const char *all[MAX_SCRIPT_KEYS] = {bs_lease_key(lease, shard, BS_KEY_LEASE)};
    size_t count = 1;

    while (keys && *keys && count < MAX_SCRIPT_KEYS)
        all[count++] = *keys++;
    bs_redis_script(lease->redis, script, all, count);
    bs_redis_text(lease->redis, lease->token);
    lease->scripts++;
}

void bs_lease_step(bs_lease *lease, uint32_t shard, const char *script, const char *const *keys)
{
    bs_lease_script(lease, shard, script, keys);
    bs_redis_int(lease->redis, ++lease->claims[shard].step);
}

static bool was_accepted(const bs_reply *reply, bs_error *err)
{
    if (bs_reply_kind_of(reply) != BS_REPLY_BYTES)
        return bs_reply_ok(reply, err);
    for (size_t i = 0; i < BS_COUNT(REFUSALS); i++)
        if (strcmp(bs_reply_text(reply), REFUSALS[i].word) == 0)
            return bs_fail(err, BS_ERR_FAILED, REFUSALS[i].remedy, "%s", REFUSALS[i].cause);
    return bs_fail(err, BS_ERR_FAILED, "report this as a bug", "a script gave an unknown answer");
}

bool bs_lease_run(bs_lease *lease, bs_error *err)
{
    size_t scripts = lease->scripts;

    lease->scripts = 0;
    if (scripts > 0 && !bs_redis_send(lease->redis, err))
        return false;
    for (size_t i = 0; i < scripts; i++)
        if (!was_accepted(bs_redis_reply(lease->redis, i), err))
            return false;
    return true;
}

bool bs_lease_holder(bs_redis *redis, const char *key, char *out, size_t size, bs_error *err)
{
    bs_buffer name = {0};

    bs_key_helper(key, "lease", &name);
    if (!bs_buffer_ok(&name, err))
        return false;
    bs_redis_command(redis, name.data, "HGET");
    bs_redis_text(redis, name.data);
    bs_redis_text(redis, "owner");
    bs_buffer_free(&name);
    if (!bs_redis_run(redis, err))
        return false;
    (void)snprintf(out, size, "%s", bs_reply_text(bs_redis_reply(redis, 0)));
    return true;
}
