#include "store/keyspace.h"

#include <stdio.h>

#include "runtime/label.h"
#include "store/identify.h"

enum { KEYS_PER_SCAN = 500, MOST_KEYS = 5000000, MOST_FILTERS = 200 };

typedef struct {
    bs_redis *redis;
    bs_waiter *waiter;
    bs_member_list *keys;
    bs_queue scan; /* its own, so that its reply outlasts the next pipeline */
} walker;

/* Redisson calls its hash NAME:config if the name has a brace, and else {NAME}:config. This gives
 * what comes before the colon, or nothing for a key of another form. */
static bs_bytes stem_of(bs_bytes key)
{
    const bs_bytes suffix = bs_text(":config");
    const bool fits = key.size > suffix.size && memchr(key.data, '{', key.size)
                      && memcmp(key.data + key.size - suffix.size, suffix.data, suffix.size) == 0;

    return (bs_bytes){key.data, fits ? key.size - suffix.size : 0};
}

/* Queues the commands that show whether a key belongs to a filter. We do not use SCAN's own TYPE
 * and MATCH: servers differ in what those can do, and each pattern would cost another walk. */
static void ask(bs_redis *redis, bs_bytes key)
{
    const bs_bytes stem = stem_of(key);

    bs_redis_key_command(redis, key, "TYPE");
    if (stem.size == 0)
        return;
    bs_redis_key_command(redis, key, "HGET");
    bs_redis_text(redis, "hashIterations");
    bs_redis_key_command(redis, stem, "EXISTS");
}

/* Reads the replies to `ask`, and returns the key of the filter that they show, or nothing. */
static bs_bytes filter_at(const bs_redis *redis, bs_bytes key, size_t *reply)
{
    const bool is_module = bs_is_module_type(bs_reply_text(bs_redis_reply(redis, (*reply)++)));
    bs_bytes name = stem_of(key);

    if (name.size > 0) {
        const bool is_config =
            bs_reply_kind_of(bs_redis_reply(redis, (*reply)++)) == BS_REPLY_BYTES;
        const bool stem_exists = bs_reply_int(bs_redis_reply(redis, (*reply)++)) > 0;

        if (!is_config)
            name.size = 0;
        else if (!stem_exists && name.data[0] == '{' && name.data[name.size - 1] == '}')
            name = (bs_bytes){name.data + 1, name.size - 2};
    }
    return is_module ? key : name;
}

/* The shadow of a rebuild is a filter, too. */
static bool is_ours(bs_bytes key)
{
    const bs_bytes prefix = bs_text("bloomswap:{");

    return bs_bytes_equal((bs_bytes){key.data, bs_min(key.size, prefix.size)}, prefix);
}

static bool sort_out(walker *self, const bs_reply *keys, bs_error *err)
{
    for (size_t i = 0; i < bs_reply_count(keys); i++)
        ask(self->redis, bs_reply_bytes(bs_reply_at(keys, i)));
    if (!bs_redis_send(self->redis, err))
        return false;
    for (size_t i = 0, reply = 0; i < bs_reply_count(keys); i++) {
        const bs_bytes key = filter_at(self->redis, bs_reply_bytes(bs_reply_at(keys, i)), &reply);

        if (key.size > 0 && !is_ours(key) && self->keys->count < MOST_FILTERS
            && !bs_member_list_add_new(self->keys, key, err))
            return false;
    }
    return true;
}

static bool has_enough(const walker *self)
{
    return self->waiter->context->phase.done >= MOST_KEYS || self->keys->count >= MOST_FILTERS;
}

static bool was_allowed(const bs_reply *reply, bs_error *err)
{
    if (bs_reply_ok(reply, err))
        return true;
    err->kind = BS_ERR_REFUSED;
    bs_error_prefix(err, "cannot search Redis for filters");
    bs_error_remedy(err, "allow SCAN, or name each filter with --key");
    return false;
}

static bool walk_node(walker *self, unsigned slot, bs_error *err)
{
    bs_phase *phase = &self->waiter->context->phase;
    char cursor[64] = "0";

    while (!has_enough(self)) {
        const int64_t began_ms = bs_clock_ms();

        bs_queue_clear(&self->scan);
        bs_queue_command(&self->scan, slot, "SCAN");
        bs_queue_bytes(&self->scan, bs_text(cursor));
        bs_queue_bytes(&self->scan, bs_text("COUNT"));
        bs_queue_int(&self->scan, KEYS_PER_SCAN);
        if (!bs_redis_send_queue(self->redis, &self->scan, err))
            return false;

        const bs_reply *reply = bs_queue_reply(&self->scan, 0);
        if (!was_allowed(reply, err) || !sort_out(self, bs_reply_at(reply, 1), err))
            return false;
        phase->done += bs_reply_count(bs_reply_at(reply, 1));
        (void)snprintf(cursor, sizeof cursor, "%s", bs_reply_text(bs_reply_at(reply, 0)));
        if (!bs_wait_sleep(self->waiter, bs_clock_ms() - began_ms, err))
            return false;
        if (strcmp(cursor, "0") == 0)
            break;
    }
    return true;
}

static bool is_first_of_its_node(const bs_redis *redis, unsigned slot)
{
    const bs_node *node = bs_redis_server_of(redis, slot);

    /* Backwards, since a slot nearly always has its neighbour's node. */
    for (unsigned earlier = slot; earlier-- > 0;)
        if (!node || bs_redis_server_of(redis, earlier) == node)
            return false;
    return true;
}

bool bs_keyspace_search(bs_redis *redis, bs_waiter *waiter, bs_member_list *keys, bs_error *err)
{
    walker self = {.redis = redis, .waiter = waiter, .keys = keys};
    bool ok = true;

    bs_context_enter(waiter->context, "search");
    bs_context_expect(waiter->context, 0, "keys");
    for (unsigned slot = 0; ok && slot < BS_REDIS_SLOTS; slot++)
        if (is_first_of_its_node(redis, slot))
            ok = walk_node(&self, slot, err);
    bs_queue_free(&self.scan);
    if (has_enough(&self))
        bs_context_log(waiter->context, BS_WARNING,
                       "stopped after %s keys and %zu filters; name any other with --key",
                       bs_label_count(waiter->context->phase.done).text, keys->count);
    return ok;
}
