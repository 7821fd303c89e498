/* A monitor also subscribes to two channels. That gives it the output limit of a subscriber, where
 * it would have none. Other workers see it by the first, and its own swap by the second. */
#include "store/monitor.h"

#include <stdio.h>
#include <stdlib.h>

#include "redis/node.h"

#define CHANNEL "bloomswap:monitor"

enum { USUAL_LIMIT_BYTES = 32 << 20, READ_BYTES = 64 << 10 };

struct bs_monitor {
    bs_node *node;
    bs_watch *watch;
    bs_buffer line; /* the start of one whose end is yet to come */
    bool started;
};

bool bs_monitor_read_limit(bs_store *store, uint64_t *bytes, bs_error *err)
{
    const bs_reply *limits;

    if (!bs_store_read_config(store, "client-output-buffer-limit", &limits, err))
        return false;

    const char *limit = strstr(bs_reply_text(limits), "pubsub ");
    *bytes = limit ? strtoull(limit + strlen("pubsub "), NULL, 10) : USUAL_LIMIT_BYTES;
    return *bytes > 0
           || bs_fail(err, BS_ERR_FAILED,
                      "give client-output-buffer-limit a hard limit for pubsub, such as 32mb, or "
                      "turn `monitor` off",
                      "this Redis has no output limit for subscribers, so a monitor that hangs "
                      "could fill its memory");
}

static bool refuse(const char *answer, bs_error *err)
{
    return bs_fail(err, BS_ERR_FAILED,
                   "allow the Redis user +monitor +subscribe +unsubscribe +pubsub|numsub &" CHANNEL
                   "*, or turn `monitor` off",
                   "Redis refuses the monitor: %s", answer);
}

static bool take_line(bs_monitor *self, bs_error *err)
{
    bs_buffer *line = &self->line;

    if (line->size > 0 && line->data[line->size - 1] == '\r')
        line->data[--line->size] = '\0';
    if (self->started)
        return bs_watch_read(self->watch, (uint8_t *)line->data, line->size, err);
    /* The replies to `start` end with the number of subscriptions. */
    self->started = strcmp(bs_buffer_text(line), ":2") == 0;
    return *bs_buffer_text(line) != '-' || refuse(line->data + 1, err);
}

/* hiredis would search a long line from its start again after each read. */
static bool take_input(bs_monitor *self, const char *input, size_t size, bs_error *err)
{
    for (const char *end; (end = memchr(input, '\n', size)); input = end + 1) {
        bs_buffer_append(&self->line, input, (size_t)(end - input));
        if (!bs_buffer_ok(&self->line, err) || !take_line(self, err))
            return false;
        bs_buffer_clear(&self->line);
        size -= (size_t)(end + 1 - input);
    }
    bs_buffer_append(&self->line, input, size);
    return true;
}

static bool lose(bs_error *err)
{
    bs_error_prefix(err, "the monitor was lost");
    bs_error_remedy(err, "run again; if it recurs, turn `monitor` off, since Redis drops one that "
                         "falls behind its traffic");
    return false;
}

bool bs_monitor_read(bs_monitor *self, int64_t step, bs_error *err)
{
    bs_stream *stream = self->node->stream;
    const int64_t started_ms = bs_clock_ms();
    char input[READ_BYTES];

    for (;;) {
        const ssize_t got = bs_stream_read(stream, input, sizeof input, err);
        const int64_t waited_ms = bs_clock_ms() - started_ms;

        if (got < 0)
            return lose(err);
        if (!take_input(self, input, (size_t)got, err))
            return false;
        if (self->started && self->watch->step >= step) {
            if (got == 0 || waited_ms >= BS_TICK_MS)
                return true;
        } else if (waited_ms > self->node->settings->timeout.ms
                   || (got == 0 && !bs_stream_wait(stream, err))) {
            break;
        }
    }
    return bs_timeout_check(&self->node->settings->timeout, err)
           && bs_fail(err, BS_ERR_CONNECTION, "run again",
                      "the monitor does not show our own commands in time, as after a failover "
                      "or when the slot has moved");
}

/* The first subscription gives an upload that is under way the time to notice us. Only a connection
 * without one takes MONITOR. */
static bool start(bs_monitor *self, const bs_store *store, bs_error *err)
{
    BS_SCOPED(bs_queue) queue = {0};
    char commands[160];

    (void)snprintf(commands, sizeof commands,
                   "UNSUBSCRIBE\r\nMONITOR\r\nSUBSCRIBE " CHANNEL " " CHANNEL ":%s\r\n",
                   store->token);
    bs_queue_command(&queue, 0, "SUBSCRIBE");
    bs_queue_bytes(&queue, bs_text(CHANNEL));

    const bool ok = bs_node_ask(self->node, &queue, err)
                    && (bs_reply_kind_of(bs_queue_reply(&queue, 0)) == BS_REPLY_ARRAY
                        || refuse(bs_reply_text(bs_queue_reply(&queue, 0)), err));
    return ok && bs_wait_sleep(store->waiter, BS_TICK_MS, err)
           && (bs_stream_write(self->node->stream, bs_text(commands), err) >= 0 || lose(err))
           && bs_monitor_read(self, 0, err);
}

bs_monitor *bs_monitor_open(bs_store *store, bs_watch *watch, bs_error *err)
{
    uint64_t limit;

    if (!bs_monitor_read_limit(store, &limit, err))
        return NULL;

    const bs_node *server = bs_redis_server_of(store->redis, bs_redis_slot(store->key));
    bs_monitor *self = server ? bs_alloc(1, sizeof *self, err) : NULL;

    if (!server)
        bs_error_set(err, BS_ERR_CONNECTION, "run again", "no node is known to have the key");
    if (!self)
        return NULL;
    *watch = (bs_watch){server->url->database, store->key, bs_store_key(store, 0, BS_KEY_LEASE),
                        .has_bits = store->storage->has_bits};
    self->watch = watch;
    self->node = bs_node_new(&server->address, server->settings, server->url, err);
    if (self->node && start(self, store, err))
        return self;
    bs_monitor_close(self);
    return NULL;
}

void bs_monitor_close(bs_monitor *self)
{
    if (!self)
        return;
    bs_node_free(self->node);
    bs_buffer_free(&self->line);
    free(self);
}

bool bs_monitor_is_open(bs_store *store, uint32_t shard, bool *open, bs_error *err)
{
    bs_redis_command(store->redis, bs_store_key(store, shard, BS_KEY_LIVE), "PUBSUB");
    bs_redis_text(store->redis, "NUMSUB");
    bs_redis_text(store->redis, CHANNEL);
    if (!bs_store_run(store, err))
        return false;
    *open = bs_reply_int(bs_reply_at(bs_redis_reply(store->redis, 0), 1)) > 0;
    return true;
}
