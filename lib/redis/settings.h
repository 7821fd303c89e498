/* A bs_redis_config, checked, parsed and copied, with its defaults filled in. */
#ifndef BS_REDIS_SETTINGS_H
#define BS_REDIS_SETTINGS_H

#include "redis/socket.h"

/* OpenSSL's context, with the certificates that it has read. */
typedef struct {
    struct ssl_ctx_st *loaded; /* or NULL */
} bs_tls_context;

/* In both structs, an empty buffer means that the setting was not given. */
typedef struct {
    bs_buffer ca_file, cert_file, key_file, server_name;
    bool insecure;
    bs_tls_context *context; /* set by the handle, whose connections share it */
} bs_tls_settings;

typedef struct {
    bs_url server;     /* with the config's username, password and TLS switch folded in */
    bs_address *seeds; /* the address of each URL, starting with that of `server` */
    size_t seed_count;
    bs_buffer password_file;
    bs_tls_settings tls;
    struct {
        bs_buffer master, password_file;
        bs_url *urls;
        size_t count;
    } sentinel;
    bs_timeout timeout;
    int64_t retry_ms;
} bs_settings;

/* Call bs_settings_free whatever the result. */
bool bs_settings_load(bs_settings *settings, const bs_redis_config *config, bs_error *err);
void bs_settings_free(bs_settings *settings);

#endif
