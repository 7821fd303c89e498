/* A Redis client that routes each command by its key: to one server, to the primary that Sentinel
 * names, or over a cluster, which it detects by itself.
 *
 * Commands are queued, then sent as one pipeline:
 *
 *     bs_redis_key_command(redis, key, "GETRANGE");
 *     bs_redis_int(redis, 0);
 *     bs_redis_int(redis, 31);
 *     if (!bs_redis_run(redis, err))
 *         return false;
 *     bs_bytes header = bs_reply_bytes(bs_redis_reply(redis, 0));
 *
 * A command whose reply was lost, or that Redis turned away for the moment, is sent again, and so
 * are those after it for the same slot, to keep their order. So every command must be safe to
 * repeat, and none may rely on the connection's state, as MULTI does. A handle belongs to one
 * thread at a time. */
#ifndef BS_REDIS_REDIS_H
#define BS_REDIS_REDIS_H

#include "redis/config.h"
#include "redis/queue.h"
#include "redis/slot.h"

typedef struct bs_redis bs_redis;

/* Checks the settings without touching the network. */
bool bs_redis_config_check(const bs_redis_config *config, bs_error *err);
/* Appends the server and database, without credentials: "redis://cache:6379/0", and a further
 * line for each further URL. Two spellings of one address give the same line. */
void bs_redis_config_describe(const bs_redis_config *config, bs_buffer *out);

/* Copies config. Connects on first use, and again after any failure. */
bs_redis *bs_redis_new(const bs_redis_config *config, bs_error *err);
/* Accepts NULL. */
void bs_redis_free(bs_redis *redis);
/* Appends what bs_redis_config_describe gives for the config of this handle. */
void bs_redis_describe(const bs_redis *redis, bs_buffer *out);
/* Readies the handle for another owner. Its connections remain open, but its queue, its interrupt
 * and its stand-in are dropped. */
void bs_redis_reset(bs_redis *redis);
void bs_redis_set_interrupt(bs_redis *redis, bs_redis_interrupt interrupt);
/* From now on, a reply counts only if its server is a primary, and a replica fails like a lost
 * connection. A demoted primary keeps its connections and answers reads, and one with
 * replica-read-only off takes writes too. It costs one more command in each pipeline. */
void bs_redis_refuse_replicas(bs_redis *redis);
/* A server that has never answered is retried only for half a second, since its address is probably
 * wrong. After this call it is retried until that time of bs_clock_ms, as it may be starting. */
void bs_redis_expect_by(bs_redis *redis, int64_t clock_ms);

/* Sets `known` to the cluster's nodes, which is empty outside a cluster and lasts until the next
 * run. Returns false unless the handle has found them itself, and has no cause to doubt them. */
bool bs_redis_known_nodes(const bs_redis *redis, bs_bytes *known);
/* Gives a new handle another's known nodes, to fall back on if no URL's server answers. */
void bs_redis_inherit_nodes(bs_redis *redis, bs_bytes known);

/* A callback that answers a handle's pipelines in place of its servers. It owns the replies that it
 * gives. */
typedef struct {
    bool (*answer)(void *owner, bs_queue *queue, bs_error *err);
    void *owner;
} bs_redis_stand_in;

void bs_redis_set_stand_in(bs_redis *redis, bs_redis_stand_in stand_in);

/* Queues a command for the primary that serves `key`. The key only routes: append it as an
 * argument where the command wants it. The first command after a run drops that run's replies. */
void bs_redis_command(bs_redis *redis, bs_bytes key, const char *name);
/* The same for a command whose first argument is that key. */
void bs_redis_key_command(bs_redis *redis, bs_bytes key, const char *name);
/* Queues EVAL with its keys, routed by the first; the arguments appended next are ARGV. */
void bs_redis_script(bs_redis *redis, const char *script, const bs_bytes *keys, size_t count);
/* Each appends a copy of one argument to the last command. */
void bs_redis_bytes(bs_redis *redis, bs_bytes argument);
void bs_redis_text(bs_redis *redis, const char *argument);
void bs_redis_int(bs_redis *redis, int64_t argument);
/* Appends the last argument without a copy, so it must outlast the run. */
void bs_redis_tail(bs_redis *redis, bs_bytes argument);

/* Sends the queue and reads every reply. Fails with BS_ERR_CONNECTION when a server cannot be
 * reached. Error replies are left for the caller to read. */
bool bs_redis_send(bs_redis *redis, bs_error *err);
/* Works as bs_redis_send, but never sends a command a second time. */
bool bs_redis_send_once(bs_redis *redis, bs_error *err);
/* Works as bs_redis_send, on a queue of the caller's own. */
bool bs_redis_send_queue(bs_redis *redis, bs_queue *queue, bs_error *err);
/* Works as bs_redis_send, but also fails on the first error reply. */
bool bs_redis_run(bs_redis *redis, bs_error *err);

/* The reply to the last run's command number `index`. After a failure, NULL for each command that
 * got none. */
const bs_reply *bs_redis_reply(const bs_redis *redis, size_t index);
/* bs_queue_reply_ok of that reply. */
bool bs_redis_reply_ok(const bs_redis *redis, size_t index, bs_error *err);

/* The server that has a slot, as far as the handle knows by now; NULL if it knows of none. It is
 * only for comparing, and lasts until the next run. */
const bs_node *bs_redis_server_of(const bs_redis *redis, unsigned slot);

#endif
