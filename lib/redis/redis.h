/* A Redis client that routes each command by its key: to one server, to the primary that Sentinel
 * names, or over a cluster, which it detects by itself.
 *
 * Commands are queued, then sent as one pipeline:
 *
 *     bs_redis_command(redis, key, "GETRANGE");
 *     bs_redis_text(redis, key);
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

#include "base/bytes.h"

enum { BS_REDIS_SLOTS = 16384 };

/* A NULL text or a zero duration means the default. */
typedef struct {
    const char *url; /* redis://, rediss:// or unix:// */
    const char *username;
    const char *password;
    const char *password_file; /* read at each connect, so that it can be rotated */
    struct {
        bool enabled; /* also turned on by rediss:// */
        const char *ca_file;
        const char *cert_file;
        const char *key_file;
        const char *server_name;
        bool insecure; /* skip the certificate and host-name checks */
    } tls;
    struct {
        const char *master;      /* NULL: no Sentinel */
        const char *const *urls; /* the Sentinels, each with its own credentials */
        size_t count;
        const char *password_file;
    } sentinel;
    int64_t timeout_ms; /* for each connect, read and write; default 5 s */
    int64_t retry_ms;   /* how long a pipeline is retried; default 10 s, negative for one resend */
} bs_redis_config;

/* Asked every BS_TICK_MS while a server keeps a handle waiting. False abandons the pipeline. */
typedef struct {
    bool (*check)(void *owner, bs_error *err);
    void *owner;
} bs_redis_interrupt;

typedef struct bs_redis bs_redis;
typedef struct bs_reply bs_reply;

/* Checks the settings without touching the network. */
bool bs_redis_config_check(const bs_redis_config *config, bs_error *err);
/* Appends the server and database, without credentials: "redis://cache:6379/0". Two configs that
 * spell the same address differently give the same text. */
void bs_redis_config_describe(const bs_redis_config *config, bs_buffer *out);

/* Copies config. Connects on first use, and again after any failure. */
bs_redis *bs_redis_new(const bs_redis_config *config, bs_error *err);
/* Accepts NULL. */
void bs_redis_free(bs_redis *redis);
void bs_redis_set_interrupt(bs_redis *redis, bs_redis_interrupt interrupt);
/* From now on, a reply counts only if its server is a primary, and a replica fails like a lost
 * connection. A demoted primary keeps its connections and answers reads, so a handle that may never
 * write needs this. It costs one more command in each pipeline. */
void bs_redis_refuse_replicas(bs_redis *redis);

/* Queues a command for the primary that serves `key`. The key only routes: append it as an
 * argument where the command wants it. The first command after a run drops that run's replies. */
void bs_redis_command(bs_redis *redis, const char *key, const char *name);
/* Queues EVAL with its keys, routed by the first; the arguments appended next are ARGV. */
void bs_redis_script(bs_redis *redis, const char *script, const char *const *keys, size_t count);
/* Each appends a copy of one argument to the last command. */
void bs_redis_bytes(bs_redis *redis, bs_bytes argument);
void bs_redis_text(bs_redis *redis, const char *argument);
void bs_redis_int(bs_redis *redis, int64_t argument);

/* Sends the queue and reads every reply. Fails with BS_ERR_CONNECTION when a server cannot be
 * reached. Error replies are left for the caller to read. */
bool bs_redis_send(bs_redis *redis, bs_error *err);
/* bs_redis_send that also fails on the first error reply. */
bool bs_redis_run(bs_redis *redis, bs_error *err);

/* The reply to the last run's command number `index`. After a failure, NULL for each command that
 * got none. */
const bs_reply *bs_redis_reply(const bs_redis *redis, size_t index);

typedef enum {
    BS_REPLY_NIL,
    BS_REPLY_INT,
    BS_REPLY_BYTES, /* a bulk string or a status */
    BS_REPLY_ARRAY,
    BS_REPLY_ERROR,
} bs_reply_kind;

/* The accessors accept NULL and a reply of another kind, and then give nil, 0 or nothing. */
bs_reply_kind bs_reply_kind_of(const bs_reply *reply);
/* An integer, or bytes that spell one. */
int64_t bs_reply_int(const bs_reply *reply);
/* Bytes, or an error's text. */
bs_bytes bs_reply_bytes(const bs_reply *reply);
/* The same, NUL-terminated. */
const char *bs_reply_text(const bs_reply *reply);
size_t bs_reply_count(const bs_reply *reply);
const bs_reply *bs_reply_at(const bs_reply *reply, size_t index);
/* False for an error reply, with a remedy that fits it (NOPERM, OOM, READONLY and so on). The
 * arguments that Redis echoes in "unknown command" are left out: they may be members. */
bool bs_reply_ok(const bs_reply *reply, bs_error *err);

/* The cluster slot of a key, hash tag respected. */
unsigned bs_redis_slot(bs_bytes key);
/* The part of a key that decides its slot: its hash tag, else all of it. */
bs_bytes bs_redis_hash_tag(bs_bytes key);

#endif
