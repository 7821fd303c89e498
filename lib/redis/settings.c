#include "redis/settings.h"

#include <stdlib.h>

enum { DEFAULT_TIMEOUT_MS = 5000, DEFAULT_RETRY_MS = 10000 };

/* A NULL text leaves the buffer as it is. */
static bool override(bs_buffer *buffer, const char *text, bs_error *err)
{
    if (!text)
        return true;
    bs_buffer_clear(buffer);
    bs_buffer_append(buffer, text, strlen(text));
    return bs_buffer_ok(buffer, err);
}

static bool load_server(bs_settings *settings, const bs_redis_config *config, bs_error *err)
{
    bs_url *server = &settings->server;

    return bs_url_parse(config->url ? config->url : "redis://", BS_REDIS_PORT, server, err)
           && override(&server->username, config->username, err)
           && override(&server->password, config->password, err)
           && override(&settings->password_file, config->password_file, err);
}

static bool load_sentinels(bs_settings *settings, const bs_redis_config *config, bs_error *err)
{
    bool named = config->sentinel.master && *config->sentinel.master;
    size_t count = config->sentinel.urls ? config->sentinel.count : 0;

    if (named != (count > 0))
        return bs_fail(err, BS_ERR_CONFIG, "give both, or neither",
                       "Sentinel needs the master's name and the URL of at least one Sentinel");
    if (!named)
        return true;
    settings->sentinel.urls = bs_alloc(count, sizeof(bs_url), err);
    if (!settings->sentinel.urls)
        return false;
    settings->sentinel.count = count;
    for (size_t i = 0; i < count; i++) {
        const char *url = config->sentinel.urls[i];
        if (!bs_url_parse(url ? url : "", BS_SENTINEL_PORT, &settings->sentinel.urls[i], err)) {
            bs_error_prefix(err, "Sentinel %zu", i + 1);
            return false;
        }
        settings->sentinel.urls[i].database = 0;
    }
    return override(&settings->sentinel.master, config->sentinel.master, err)
           && override(&settings->sentinel.password_file, config->sentinel.password_file, err);
}

static bool load_tls(bs_settings *settings, const bs_redis_config *config, bs_error *err)
{
    bool tuned = config->tls.ca_file || config->tls.cert_file || config->tls.key_file
                 || config->tls.server_name || config->tls.insecure;
    bool used = settings->server.tls = settings->server.tls || config->tls.enabled;

    for (size_t i = 0; i < settings->sentinel.count; i++)
        used = used || settings->sentinel.urls[i].tls;
    /* Whoever names a CA expects encryption: never send their password in the clear. */
    if (tuned && !used)
        return bs_fail(err, BS_ERR_CONFIG, "use a rediss:// URL, or drop the TLS settings",
                       "TLS settings are given, but TLS is off");
    if (settings->server.tls && settings->server.address.port == 0)
        return bs_fail(err, BS_ERR_CONFIG, "use a rediss:// URL, or drop the TLS settings",
                       "Redis offers no TLS on a Unix socket");
    if (config->tls.key_file && !config->tls.cert_file)
        return bs_fail(err, BS_ERR_CONFIG, "name the client certificate's file too",
                       "a TLS key file is given without a certificate");
    settings->tls.insecure = config->tls.insecure;
    return override(&settings->tls.ca_file, config->tls.ca_file, err)
           && override(&settings->tls.cert_file, config->tls.cert_file, err)
           && override(&settings->tls.key_file, config->tls.key_file, err)
           && override(&settings->tls.server_name, config->tls.server_name, err);
}

/* Deadlines are sums, so "for ever" must leave room to add to. */
static int64_t duration_or(int64_t ms, int64_t fallback)
{
    if (ms == 0)
        return fallback;
    return ms > INT32_MAX ? INT32_MAX : ms;
}

bool bs_settings_load(bs_settings *settings, const bs_redis_config *config, bs_error *err)
{
    *settings = (bs_settings){
        .timeout.ms = duration_or(config->timeout_ms, DEFAULT_TIMEOUT_MS),
        .retry_ms = duration_or(config->retry_ms, DEFAULT_RETRY_MS),
    };
    if (config->timeout_ms < 0)
        return bs_fail(err, BS_ERR_CONFIG, "give a positive time", "the Redis timeout is negative");
    return load_server(settings, config, err) && load_sentinels(settings, config, err)
           && load_tls(settings, config, err);
}

void bs_settings_free(bs_settings *settings)
{
    bs_url_free(&settings->server);
    bs_buffer_free(&settings->password_file);
    bs_buffer_free(&settings->tls.ca_file);
    bs_buffer_free(&settings->tls.cert_file);
    bs_buffer_free(&settings->tls.key_file);
    bs_buffer_free(&settings->tls.server_name);
    bs_buffer_free(&settings->sentinel.master);
    bs_buffer_free(&settings->sentinel.password_file);
    for (size_t i = 0; i < settings->sentinel.count; i++)
        bs_url_free(&settings->sentinel.urls[i]);
    free(settings->sentinel.urls);
}
