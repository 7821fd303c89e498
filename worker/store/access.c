#include "store/access.h"

#include "embedded/lua.h"
#include "native/keys.h"
#include "store/live.h"

typedef enum { ALWAYS, STRING, HEADERLESS, MODULE, RESERVE, JOURNAL, DEADLINE } occasion;

/* Stands for a key that exists only inside the swap script, and so never for us. */
static const char KEY[] = "old";

/* Redis checks the ACL before it looks at the arguments. Those here are either harmless to an
 * absent key, or invalid. */
static const struct {
    occasion when;
    const char *words[6];
} PROBES[] = {
    {ALWAYS, {"EVAL", "return 1", "0"}},
    {ALWAYS, {"EXISTS", KEY}},
    {ALWAYS, {"HGET", KEY, "x"}},
    {ALWAYS, {"HMGET", KEY, "x"}},
    {ALWAYS, {"HSET", KEY, "x", "x", "x"}},
    {ALWAYS, {"INFO", "server"}},
    {ALWAYS, {"PERSIST", KEY}},
    {ALWAYS, {"PEXPIRE", KEY, "1"}},
    {ALWAYS, {"PTTL", KEY}},
    {ALWAYS, {"RENAME", KEY, KEY}},
    {ALWAYS, {"TYPE", KEY}},
    {ALWAYS, {"UNLINK", KEY}},
    {STRING, {"BITCOUNT", KEY}},
    {STRING, {"BITFIELD_RO", KEY, "GET", "u1", "0"}},
    {STRING, {"GETRANGE", KEY, "0", "0"}},
    {STRING, {"SETBIT", KEY, "x", "0"}},
    {STRING, {"SETRANGE", KEY, "x", "x"}},
    {STRING, {"STRLEN", KEY}},
    {HEADERLESS, {"GETBIT", KEY, "0"}},
    {MODULE, {"BF.INFO", KEY}},
    {MODULE, {"BF.INSERT", KEY, "NOCREATE", "ITEMS", "x"}},
    {MODULE, {"BF.MEXISTS", KEY, "x"}},
    {RESERVE, {"BF.RESERVE", KEY, "x", "x"}},
    {JOURNAL, {"LINDEX", KEY, "0"}},
    {JOURNAL, {"LRANGE", KEY, "0", "0"}},
    {JOURNAL, {"LSET", KEY, "0", "x"}},
    {JOURNAL, {"LTRIM", KEY, "0", "0"}},
    {DEADLINE, {"TIME"}},
};

typedef enum { ALLOWED, DENIED, KEY_DENIED, UNKNOWN, BROKEN } verdict;

static verdict judge(const bs_reply *reply)
{
    const char *text = bs_reply_text(reply);

    if (bs_reply_kind_of(reply) != BS_REPLY_ERROR)
        return ALLOWED;
    if (strstr(text, "NOPERM ") == text)
        return strstr(text, "to run the") ? DENIED : KEY_DENIED;
    if (strstr(text, "ERR unknown command") == text)
        return UNKNOWN;
    return strstr(text, "ERR ") == text ? ALLOWED : BROKEN;
}

static void note(bs_buffer *list, const char *item)
{
    bs_buffer_printf(list, "%s%s", list->size > 0 ? ", " : "", item);
}

static bool probe_commands(bs_redis *redis, const bs_access_needs *needs, const char *absent,
                           bs_access_gaps *gaps, bs_error *err)
{
    const bool module = needs->storage == BS_STORAGE_MODULE;
    bool takes_chunks = true;

    if (module && !bs_live_takes_chunks(redis, absent, &takes_chunks, err))
        return false;

    const bool needed[] = {
        [ALWAYS] = true,
        [STRING] = !module,
        [HEADERLESS] = !module && needs->storage != BS_STORAGE_NATIVE,
        [MODULE] = module,
        [RESERVE] = !takes_chunks,
        [JOURNAL] = needs->journal,
        [DEADLINE] = needs->deadline,
    };
    for (size_t i = 0; i < BS_COUNT(PROBES); i++) {
        const char *const *words = PROBES[i].words;

        if (!needed[PROBES[i].when])
            continue;
        bs_redis_command(redis, absent, words[0]);
        for (const char *const *word = words + 1; *word; word++)
            bs_redis_text(redis, *word == KEY ? absent : *word);
        if (!bs_redis_send(redis, err))
            return false;

        const verdict found = judge(bs_redis_reply(redis, 0));
        if (found == BROKEN)
            return bs_reply_ok(bs_redis_reply(redis, 0), err);
        if (found == DENIED || found == UNKNOWN)
            note(found == DENIED ? &gaps->denied : &gaps->unknown, words[0]);
    }
    return true;
}

/* RPUSH has no harmless form, and WAIT is not essential. */
static bool probe_the_rest(bs_redis *redis, const bs_access_needs *needs, const char *absent,
                           bs_access_gaps *gaps, bs_error *err)
{
    bs_redis_command(redis, absent, "WAIT");
    bs_redis_int(redis, 0);
    bs_redis_int(redis, 1);
    if (needs->journal) {
        bs_redis_script(redis, bs_lua_probe, &absent, 1);
        bs_redis_text(redis, "RPUSH");
        bs_redis_text(redis, "x");
    }
    if (!bs_redis_send(redis, err))
        return false;
    gaps->cannot_wait = bs_reply_kind_of(bs_redis_reply(redis, 0)) == BS_REPLY_ERROR;

    const bs_reply *pushed = needs->journal ? bs_redis_reply(redis, 1) : NULL;
    if (bs_reply_kind_of(pushed) == BS_REPLY_INT && bs_reply_int(pushed) == 0)
        note(&gaps->denied, "RPUSH");
    return true;
}

/* A script needs the right to read and to write each key that it names, whatever it does. */
static bool probe_key(bs_redis *redis, const bs_buffer *name, bs_access_gaps *gaps, bs_error *err)
{
    const char *key = bs_buffer_text(name);

    bs_redis_script(redis, "return 1", &key, 1);
    if (!bs_redis_send(redis, err) || !bs_buffer_ok(name, err))
        return false;
    if (judge(bs_redis_reply(redis, 0)) == KEY_DENIED)
        note(&gaps->keys, key);
    return true;
}

static bool probe_shard_keys(bs_redis *redis, const bs_access_needs *needs, uint32_t shard,
                             bs_access_gaps *gaps, bs_error *err)
{
    const char *const roles[] = {"lease", "shadow", KEY, shard == 0 ? "state" : NULL,
                                 needs->journal ? "journal" : NULL};
    bs_buffer live = {0}, name = {0};

    bs_key_shard(needs->key, shard, &live);
    bool ok = probe_key(redis, &live, gaps, err);
    for (size_t i = 0; ok && i < BS_COUNT(roles); i++) {
        if (!roles[i])
            continue;
        bs_key_helper(live.data, roles[i], &name);
        ok = probe_key(redis, &name, gaps, err);
    }
    if (ok && needs->storage == BS_STORAGE_REDISSON) {
        bs_key_redisson_config(live.data, &name);
        ok = probe_key(redis, &name, gaps, err);
    }
    bs_buffer_free(&live);
    bs_buffer_free(&name);
    return ok;
}

bool bs_access_probe(bs_redis *redis, const bs_access_needs *needs, bs_access_gaps *gaps,
                     bs_error *err)
{
    bs_buffer absent = {0};

    bs_key_helper(needs->key, KEY, &absent);

    bool ok = bs_buffer_ok(&absent, err) && probe_commands(redis, needs, absent.data, gaps, err)
              && probe_the_rest(redis, needs, absent.data, gaps, err);
    /* In a cluster each node has an ACL of its own, but one shard's keys make a long enough list.
     */
    for (uint32_t shard = 0; ok && shard < needs->shards && gaps->keys.size == 0; shard++)
        ok = probe_shard_keys(redis, needs, shard, gaps, err);
    bs_buffer_free(&absent);
    return ok && bs_buffer_ok(&gaps->denied, err) && bs_buffer_ok(&gaps->unknown, err)
           && bs_buffer_ok(&gaps->keys, err);
}

void bs_access_gaps_free(bs_access_gaps *gaps)
{
    bs_buffer_free(&gaps->denied);
    bs_buffer_free(&gaps->unknown);
    bs_buffer_free(&gaps->keys);
}
