/* What the owner of a Redis client can set. */
#ifndef BS_REDIS_CONFIG_H
#define BS_REDIS_CONFIG_H

#include "base/bytes.h"

struct addrinfo;
struct bs_address;
struct bs_timeout;

/* Finds a host's addresses, for freeaddrinfo. On failure returns NULL. */
typedef struct addrinfo *bs_resolver(const struct bs_address *address,
                                     const struct bs_timeout *timeout, bs_error *err);

/* A NULL text or a zero duration means the default. */
typedef struct {
    const char *url; /* one, or a list of a cluster's nodes (url.h); what follows overrides it */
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
    bs_resolver *resolve; /* default bs_socket_resolve */
} bs_redis_config;

/* A callback that is asked every BS_TICK_MS while a handle waits for a server. If it returns false,
 * the pipeline is abandoned. */
typedef struct {
    bool (*check)(void *owner, bs_error *err);
    void *owner;
} bs_redis_interrupt;

#endif
