/* Sends a queue to the nodes that serve it, in rounds, until all is answered or time is up. */
#include "redis/redis.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "redis/topology.h"

enum {
    FIRST_BACKOFF_MS = 20,
    MAX_BACKOFF_MS = 500,
    /* A server that has never answered is more likely a typing error than an outage. */
    FIRST_CONTACT_MS = 500,
    /* Any more are a loop between nodes that disagree, and count as retries. */
    FREE_REDIRECTS = 5,
};

struct bs_redis {
    bs_settings settings;
    bs_tls_context tls;
    bs_topology topology;
    bs_redis_stand_in stand_in;
    bs_queue queue;
    bool sent;              /* the queue holds the last run */
    int64_t expected_by_ms; /* see bs_redis_expect_by */
    bool (*send)(bs_node *node, bs_queue *queue, bs_error *err);
};

bool bs_redis_config_check(const bs_redis_config *config, bs_error *err)
{
    BS_SCOPED(bs_settings) settings = {0};

    return bs_settings_load(&settings, config, err);
}

static void describe(const bs_settings *settings, bs_buffer *out)
{
    const bs_url *server = &settings->server;

    if (settings->sentinel.count > 0) {
        bs_buffer_printf(out, "sentinel://%s/%s/%" PRId64,
                         bs_address_print(&settings->sentinel.urls[0].address).text,
                         bs_buffer_text(&settings->sentinel.master), server->database);
        return;
    }
    for (size_t i = 0; i < settings->seed_count; i++) {
        const bs_address *seed = &settings->seeds[i];

        bs_buffer_append(out, "\n", i > 0);
        if (seed->port == 0)
            bs_buffer_printf(out, "unix://%s?db=%" PRId64, seed->host, server->database);
        else
            bs_buffer_printf(out, "%s://%s/%" PRId64, server->tls ? "rediss" : "redis",
                             bs_address_print(seed).text, server->database);
    }
}

void bs_redis_config_describe(const bs_redis_config *config, bs_buffer *out)
{
    BS_SCOPED(bs_settings) settings = {0};

    if (bs_settings_load(&settings, config, &(bs_error){0}))
        describe(&settings, out);
    else
        bs_buffer_printf(out, "(bad Redis settings)");
}

void bs_redis_describe(const bs_redis *redis, bs_buffer *out)
{
    describe(&redis->settings, out);
}

bs_redis *bs_redis_new(const bs_redis_config *config, bs_error *err)
{
    bs_redis *redis = bs_alloc(1, sizeof *redis, err);

    if (!redis || !bs_settings_load(&redis->settings, config, err)) {
        bs_redis_free(redis);
        return NULL;
    }
    redis->topology.settings = redis->topology.sentinels.settings = &redis->settings;
    redis->settings.tls.context = &redis->tls;
    redis->send = bs_node_send;
    return redis;
}

void bs_redis_reset(bs_redis *redis)
{
    bs_queue_free(&redis->queue);
    redis->sent = redis->topology.reached = false;
    redis->settings.timeout.interrupt = (bs_redis_interrupt){0};
    redis->stand_in = (bs_redis_stand_in){0};
}

void bs_redis_free(bs_redis *redis)
{
    if (!redis)
        return;
    bs_queue_free(&redis->queue);
    bs_topology_close(&redis->topology);
    bs_tls_context_drop(&redis->tls);
    bs_settings_free(&redis->settings);
    free(redis);
}

void bs_redis_set_interrupt(bs_redis *redis, bs_redis_interrupt interrupt)
{
    redis->settings.timeout.interrupt = interrupt;
}

void bs_redis_refuse_replicas(bs_redis *redis)
{
    redis->send = bs_node_send_to_primary;
}

void bs_redis_expect_by(bs_redis *redis, int64_t clock_ms)
{
    redis->expected_by_ms = clock_ms;
}

bool bs_redis_known_nodes(const bs_redis *redis, bs_bytes *known)
{
    *known = bs_buffer_bytes(&redis->topology.known);
    return redis->topology.valid;
}

void bs_redis_inherit_nodes(bs_redis *redis, bs_bytes known)
{
    bs_buffer_append(&redis->topology.known, known.data, known.size);
}

void bs_redis_set_stand_in(bs_redis *redis, bs_redis_stand_in stand_in)
{
    bs_queue_clear(&redis->queue);
    redis->queue.borrows_replies = true;
    redis->stand_in = stand_in;
}

const bs_node *bs_redis_server_of(const bs_redis *redis, unsigned slot)
{
    const bs_topology *topology = &redis->topology;

    if (topology->owners)
        return topology->owners[slot];
    return topology->valid ? topology->seed : NULL;
}

static void drop_last_run(bs_redis *redis)
{
    if (redis->sent)
        bs_queue_clear(&redis->queue);
    redis->sent = false;
}

void bs_redis_command(bs_redis *redis, bs_bytes key, const char *name)
{
    drop_last_run(redis);
    bs_queue_command(&redis->queue, bs_redis_slot(key), name);
}

void bs_redis_key_command(bs_redis *redis, bs_bytes key, const char *name)
{
    bs_redis_command(redis, key, name);
    bs_redis_bytes(redis, key);
}

void bs_redis_script(bs_redis *redis, const char *script, const bs_bytes *keys, size_t count)
{
    bs_redis_command(redis, count > 0 ? keys[0] : bs_text(""), "EVAL");
    bs_redis_text(redis, script);
    bs_redis_int(redis, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        bs_redis_bytes(redis, keys[i]);
}

void bs_redis_bytes(bs_redis *redis, bs_bytes argument)
{
    bs_queue_bytes(&redis->queue, argument);
}

void bs_redis_text(bs_redis *redis, const char *argument)
{
    bs_queue_bytes(&redis->queue, bs_text(argument));
}

void bs_redis_int(bs_redis *redis, int64_t argument)
{
    bs_queue_int(&redis->queue, argument);
}

void bs_redis_tail(bs_redis *redis, bs_bytes argument)
{
    bs_queue_tail(&redis->queue, argument);
}

const bs_reply *bs_redis_reply(const bs_redis *redis, size_t index)
{
    return bs_queue_reply(&redis->queue, index);
}

bool bs_redis_reply_ok(const bs_redis *redis, size_t index, bs_error *err)
{
    return bs_queue_reply_ok(&redis->queue, index, err);
}

static bool route(bs_redis *redis, bs_queue *queue, bs_error *err)
{
    if (!bs_topology_refresh(&redis->topology, err))
        return false;
    for (size_t i = 0; i < queue->count; i++) {
        bs_queued_command *command = &queue->commands[i];
        if (!command->pending)
            continue;
        if (!bs_topology_route(&redis->topology, command, err))
            return false;
        bs_reply_free(command->reply);
        command->reply = NULL;
    }
    return true;
}

/* What a failed node left unanswered waits for the next round. */
static void unroute(bs_queue *queue, const bs_node *node)
{
    for (size_t i = 0; i < queue->count; i++)
        if (queue->commands[i].pending && queue->commands[i].node == node)
            queue->commands[i].node = NULL;
}

/* Sends each pending command once. A node that is down does not keep the others from theirs. */
static bool send_round(bs_redis *redis, bs_queue *queue, bs_error *err)
{
    bool delivered = true;

    if (!route(redis, queue, err))
        return false;
    for (size_t i = 0; i < queue->count; i++) {
        bs_node *node = queue->commands[i].node;
        if (!queue->commands[i].pending || !node)
            continue;
        if (bs_node_connect(node, err) && redis->send(node, queue, err))
            continue;
        if (err->kind != BS_ERR_CONNECTION)
            return false;
        redis->topology.valid = false;
        unroute(queue, node);
        delivered = false;
    }
    redis->topology.reached |= delivered;
    return delivered;
}

/* From best to worst. */
typedef enum { ROUND_DONE, ROUND_REDIRECTED, ROUND_FAILED } outcome;

static outcome handle_reply(bs_redis *redis, const bs_queued_command *command)
{
    switch (bs_reply_advice(command->reply)) {
    case BS_ADVICE_ACCEPT:
        return ROUND_DONE;
    case BS_ADVICE_ASK:
        return ROUND_REDIRECTED;
    case BS_ADVICE_MOVED:
        redis->topology.valid = false; /* slots seldom move alone */
        return ROUND_REDIRECTED;
    case BS_ADVICE_RECONNECT:
        bs_node_disconnect(command->node);
        redis->topology.valid = false;
        return ROUND_FAILED;
    default:
        return ROUND_FAILED;
    }
}

/* Marks what has to be sent again: each command that failed, and all after it in its slot. */
static outcome review(bs_redis *redis, bs_queue *queue)
{
    uint8_t held[BS_REDIS_SLOTS / 8] = {0};
    outcome worst = ROUND_DONE;

    for (size_t i = 0; i < queue->count; i++) {
        bs_queued_command *command = &queue->commands[i];
        outcome result = command->pending ? ROUND_FAILED : handle_reply(redis, command);
        uint8_t bit = (uint8_t)(1U << command->slot % 8);

        if (result != ROUND_DONE)
            held[command->slot / 8] |= bit;
        command->pending = held[command->slot / 8] & bit;
        if (result > worst)
            worst = result;
    }
    return worst;
}

/* The wait before resend number `attempt`, or -1 if it is too late for one. The first is always
 * made, and at once: it replaces a connection that died while idle. */
static int64_t pause_before(const bs_redis *redis, unsigned attempt, int64_t started_ms)
{
    int64_t allowed = redis->settings.retry_ms;

    if (attempt == 0)
        return 0;
    if (!redis->topology.reached)
        allowed =
            bs_sooner(allowed, bs_later(FIRST_CONTACT_MS, redis->expected_by_ms - started_ms));

    int64_t left = started_ms + allowed - bs_clock_ms();
    int64_t pause = bs_backoff_ms(attempt - 1, FIRST_BACKOFF_MS, MAX_BACKOFF_MS);
    if (left <= 0)
        return -1;
    return pause < left ? pause : left;
}

static bool send_with_retries(bs_redis *redis, bs_queue *queue, bs_error *err)
{
    int64_t started_ms = bs_clock_ms();
    unsigned attempts = 0;
    unsigned redirects = 0;

    for (;;) {
        bool delivered = send_round(redis, queue, err);
        if (!delivered && err->kind != BS_ERR_CONNECTION)
            return false;

        outcome result = review(redis, queue);
        if (result == ROUND_DONE)
            return true;
        if (result == ROUND_REDIRECTED && redirects++ < FREE_REDIRECTS)
            continue;

        int64_t pause = pause_before(redis, attempts++, started_ms);
        if (pause < 0)
            return delivered;
        for (; pause >= 0; pause -= BS_TICK_MS) {
            if (!bs_timeout_check(&redis->settings.timeout, err))
                return false;
            bs_sleep_ms(pause < BS_TICK_MS ? pause : BS_TICK_MS);
        }
    }
}

bool bs_redis_send_queue(bs_redis *redis, bs_queue *queue, bs_error *err)
{
    bs_error failure; /* an attempt that a later one makes good must leave err alone */

    if (!bs_queue_seal(queue, err))
        return false;
    if (redis->stand_in.answer)
        return redis->stand_in.answer(redis->stand_in.owner, queue, err);
    if (queue->count == 0 || send_with_retries(redis, queue, &failure))
        return true;
    *err = failure;
    return false;
}

static bs_queue *begin_run(bs_redis *redis)
{
    drop_last_run(redis);
    redis->sent = true;
    return &redis->queue;
}

bool bs_redis_send(bs_redis *redis, bs_error *err)
{
    return bs_redis_send_queue(redis, begin_run(redis), err);
}

bool bs_redis_send_once(bs_redis *redis, bs_error *err)
{
    return bs_queue_seal(begin_run(redis), err) && send_round(redis, &redis->queue, err);
}

bool bs_redis_run(bs_redis *redis, bs_error *err)
{
    if (!bs_redis_send(redis, err))
        return false;
    for (size_t i = 0; i < redis->queue.count; i++)
        if (!bs_redis_reply_ok(redis, i, err))
            return false;
    return true;
}
