#include "redis/settings.h"

#include <stdlib.h>

enum { DEFAULT_TIMEOUT_MS = 5000, DEFAULT_RETRY_MS = 10000, MOST_SEEDS = 32 };

/* A NULL text leaves the buffer as it is. */
static bool override(bs_buffer *buffer, const char *text, bs_error *err)
{
    if (!text)
        return true;
    bs_buffer_clear(buffer);
    bs_buffer_append(buffer, text, strlen(text));
    return bs_buffer_ok(buffer, err);
}

static bool same(const bs_buffer *a, const bs_buffer *b)
{
    return bs_bytes_equal(bs_buffer_bytes(a), bs_buffer_bytes(b));
}

/* A cluster names its other nodes by address alone, so all else must hold for every node. */
static bool check_agrees(const bs_url *a, const bs_url *b, bs_error *err)
{
    const char *part = NULL;

    if (a->database != b->database)
        part = "database";
    else if (a->tls != b->tls || !a->address.port != !b->address.port)
        part = "scheme";
    else if (a->verify != b->verify || !same(&a->ca_file, &b->ca_file)
             || !same(&a->cert_file, &b->cert_file) || !same(&a->key_file, &b->key_file))
        part = "TLS options";
    else if (!same(&a->username, &b->username) || !same(&a->password, &b->password))
        part = "user name or password";
    return !part
           || bs_fail(err, BS_ERR_CONFIG, "let the URLs differ only in their hosts and ports",
                      "it differs from the first in its %s", part);
}

static bool load_seed(bs_settings *settings, size_t index, const char **list, bs_error *err)
{
    const char *start = *list;
    BS_SCOPED(bs_buffer) text = {0};
    BS_SCOPED(bs_url) further = {0};
    bs_url *url = index == 0 ? &settings->server : &further;

    bs_buffer_append(&text, start, bs_url_list_first(start, list));

    const bool ok = bs_buffer_ok(&text, err)
                    && bs_url_parse(bs_buffer_text(&text), BS_REDIS_PORT, url, err)
                    && check_agrees(&settings->server, url, err);
    settings->seeds[index] = url->address;
    return ok;
}

static bool load_seeds(bs_settings *settings, const char *list, bs_error *err)
{
    for (const char *rest = list; rest; settings->seed_count++)
        (void)bs_url_list_first(rest, &rest);
    if (settings->seed_count > MOST_SEEDS)
        return bs_fail(err, BS_ERR_CONFIG, "list a few of the cluster's nodes: the rest are found",
                       "there are more than %d URLs", MOST_SEEDS);
    settings->seeds = bs_alloc(settings->seed_count, sizeof(bs_address), err);
    for (size_t i = 0; settings->seeds && list; i++) {
        if (load_seed(settings, i, &list, err))
            continue;
        if (settings->seed_count > 1)
            bs_error_prefix(err, "URL %zu", i + 1);
        return false;
    }
    return settings->seeds != NULL;
}

static bool load_server(bs_settings *settings, const bs_redis_config *config, bs_error *err)
{
    bs_url *server = &settings->server;

    return load_seeds(settings, config->url ? config->url : "redis://", err)
           && override(&server->username, config->username, err)
           && override(&server->password, config->password, err)
           && override(&settings->password_file, config->password_file, err);
}

static bool tunes_tls(const bs_url *url)
{
    return url->verify != BS_VERIFY_UNSAID || url->ca_file.size || url->cert_file.size
           || url->key_file.size;
}

static bool load_sentinel(const char *text, bs_url *url, bs_error *err)
{
    if (!bs_url_parse(text ? text : "", BS_SENTINEL_PORT, url, err))
        return false;
    url->database = 0;
    return !tunes_tls(url)
           || bs_fail(err, BS_ERR_CONFIG, "give them as the TLS settings, which all servers share",
                      "the URL has TLS options of its own");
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
    if (settings->seed_count > 1)
        return bs_fail(err, BS_ERR_CONFIG, "give one URL, and list the Sentinels under `sentinel`",
                       "several URLs name a cluster's nodes, which Sentinel does not watch");
    settings->sentinel.urls = bs_alloc(count, sizeof(bs_url), err);
    if (!settings->sentinel.urls)
        return false;
    settings->sentinel.count = count;
    for (size_t i = 0; i < count; i++) {
        if (!load_sentinel(config->sentinel.urls[i], &settings->sentinel.urls[i], err)) {
            bs_error_prefix(err, "Sentinel %zu", i + 1);
            return false;
        }
    }
    return override(&settings->sentinel.master, config->sentinel.master, err)
           && override(&settings->sentinel.password_file, config->sentinel.password_file, err);
}

static bool load_tls(bs_settings *settings, const bs_redis_config *config, bs_error *err)
{
    const bs_url *url = &settings->server;
    const char *ca_file = config->tls.ca_file ? config->tls.ca_file : url->ca_file.data;
    const char *cert_file = config->tls.cert_file ? config->tls.cert_file : url->cert_file.data;
    const char *key_file = config->tls.key_file ? config->tls.key_file : url->key_file.data;
    bool tuned = ca_file || cert_file || key_file || config->tls.server_name || config->tls.insecure
                 || tunes_tls(url);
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
    if (key_file && !cert_file)
        return bs_fail(err, BS_ERR_CONFIG, "name the client certificate's file too",
                       "a TLS key file is given without a certificate");
    /* Whoever gives a CA or a name beside the application's URL expects it to be checked. */
    settings->tls.insecure =
        config->tls.insecure
        || (url->verify == BS_VERIFY_NO && !config->tls.ca_file && !config->tls.server_name);
    return override(&settings->tls.ca_file, ca_file, err)
           && override(&settings->tls.cert_file, cert_file, err)
           && override(&settings->tls.key_file, key_file, err)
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
        .timeout.resolve = config->resolve ? config->resolve : bs_socket_resolve,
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
    free(settings->seeds);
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
