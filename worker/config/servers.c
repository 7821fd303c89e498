#include "config/servers.h"

#include "base/decimal.h"
#include "config/value.h"
#include "postgres/dsn.h"
#include "redis/url.h"
#include "redis_server/resolver.h"

#define REDIS(member) BS_FIELD(bs_redis_config, member)
/* For a row that fills several fields. */
#define WHOLE 0, sizeof(bs_redis_config)

bool bs_parse_postgres(const bs_value *value, void *field)
{
    /* A secret that failed to arrive must not send the scan to whichever database is local. */
    if (!*value->text && strstr(value->written, "${") && !strstr(value->written, ":-"))
        return bs_reject(value->loader, 0,
                         "set it; to fall back on the PG* variables, write ${NAME:-}",
                         "%s is empty", bs_excerpt_of(value->written).text);
    *(const char **)field = value->text;
    return value->unset || bs_postgres_dsn_check(value->text, value->loader->err);
}

static bool parse_credential(const bs_value *value, void *field)
{
    *(const char **)field = *value->text ? value->text : NULL;
    return true;
}

/* To the client, 0 means the default and a negative time means no retrying. */
static bool parse_retry(const bs_value *value, void *field)
{
    int64_t *ms = field;

    if (!bs_parse_duration(value, ms))
        return false;
    if (*ms == 0)
        *ms = -1;
    return true;
}

static bool read_tls(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    static const bs_setting flag = {"tls", .parse = bs_parse_flag};
    static const bs_setting settings[] = {
        {"ca_file", REDIS(tls.ca_file), .parse = bs_parse_text},
        {"cert_file", REDIS(tls.cert_file), .parse = bs_parse_text},
        {"key_file", REDIS(tls.key_file), .parse = bs_parse_text},
        {"server_name", REDIS(tls.server_name), .parse = bs_parse_text},
        {"insecure", REDIS(tls.insecure), .parse = bs_parse_flag},
        {0},
    };
    bs_redis_config *redis = field;

    if (node->kind == BS_YAML_SCALAR)
        return bs_setting_read(loader, &flag, node, &redis->tls.enabled);
    redis->tls.enabled = true;
    return bs_table_read(loader, settings, node, redis);
}

static const bs_setting one_url = {"url", .parse = parse_credential, .flags = BS_SETTING_URL};

static bool append_url(bs_loader *loader, const bs_yaml_entry *item, bs_buffer *list)
{
    const size_t unset_uses = loader->unset_uses;
    const char *url = NULL;

    if (!bs_setting_read(loader, &one_url, item->value, &url)) {
        bs_loader_error_at(loader, item->line);
        return false;
    }
    /* Without a scheme, it would be read as the end of the URL before it. */
    if (loader->unset_uses == unset_uses && !bs_url_after_scheme(url))
        return bs_reject(loader, item->line, "write it as in [redis://a:6379, redis://b:6379]",
                         "an item does not start with redis:// or rediss://");
    bs_buffer_printf(list, "%s%s", list->size > 0 ? "\n" : "", url);
    return bs_buffer_ok(list, loader->err);
}

/* One URL or a list of them, as the one text that the client takes. */
static bool read_urls(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    const char **text = field;
    BS_SCOPED(bs_buffer) list = {0};
    bool ok = true;

    if (node->kind != BS_YAML_LIST)
        return bs_setting_read(loader, &one_url, node, field);
    for (const bs_yaml_entry *item = node->entries; item && ok; item = item->next)
        ok = append_url(loader, item, &list);
    if (ok && list.size > 0) {
        *text = bs_loader_copy(loader, list.data, list.size);
        ok = *text != NULL;
    }
    return ok;
}

static bool read_sentinel_urls(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    bs_redis_config *redis = field;

    if (node->kind != BS_YAML_LIST)
        return bs_reject(loader, 0, "write it as in [redis://a:26379, redis://b:26379]",
                         "expected a list");

    const char **urls = bs_loader_alloc(loader, node->count, sizeof *urls);
    if (!urls)
        return false;
    redis->sentinel.urls = urls;
    redis->sentinel.count = node->count;
    for (const bs_yaml_entry *item = node->entries; item; item = item->next) {
        if (!bs_setting_read(loader, &one_url, item->value, urls++)) {
            bs_loader_error_at(loader, item->line);
            return false;
        }
    }
    return true;
}

static bool read_sentinel(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    static const bs_setting settings[] = {
        {"master", REDIS(sentinel.master), .parse = bs_parse_text},
        {"urls", WHOLE, .read = read_sentinel_urls},
        {"password_file", REDIS(sentinel.password_file), .parse = bs_parse_text},
        {0},
    };
    bs_redis_config *redis = field;

    if (!bs_table_read(loader, settings, node, redis))
        return false;
    if (!redis->sentinel.master || redis->sentinel.count == 0)
        return bs_reject(loader, 0, "give the primary's name as master, and the Sentinels as urls",
                         "%s is missing", redis->sentinel.master ? "urls" : "master");
    return true;
}

bool bs_read_redis(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    static const bs_setting settings[] = {
        {"url", REDIS(url), .read = read_urls},
        {"username", REDIS(username), .parse = parse_credential, .flags = BS_SETTING_EMPTY},
        {"password", REDIS(password), .parse = parse_credential,
         .flags = BS_SETTING_EMPTY | BS_SETTING_VERBATIM},
        {"password_file", REDIS(password_file), .parse = bs_parse_text},
        {"timeout", REDIS(timeout_ms), .parse = bs_parse_duration, .least = 1, .most = BS_DAY_MS},
        {"retry", REDIS(retry_ms), .parse = parse_retry, .most = BS_DAY_MS},
        {"tls", WHOLE, .read = read_tls},
        {"sentinel", WHOLE, .read = read_sentinel},
        {0},
    };
    const size_t unset_uses = loader->unset_uses;
    bs_redis_config *redis = field;

    *redis = (bs_redis_config){.resolve = bs_resolve_in_time};
    if (!(node->kind == BS_YAML_SCALAR || node->kind == BS_YAML_LIST
              ? read_urls(loader, node, &redis->url)
              : bs_table_read(loader, settings, node, redis)))
        return false;
    if (!redis->url && !redis->sentinel.master)
        return bs_reject(loader, 0, "add url: redis://HOST:6379, or a sentinel section",
                         "url is missing");
    return loader->unset_uses > unset_uses || bs_redis_config_check(redis, loader->err);
}

static bool is_host(const char *text, size_t size)
{
    if (size > 2 && text[0] == '[' && text[size - 1] == ']')
        return strspn(text + 1, "0123456789abcdefABCDEF:.") == size - 2;
    return strcspn(text, ":/@[] \t\r\n") == size;
}

bool bs_parse_listen(const bs_value *value, void *field)
{
    const char *colon = strrchr(value->text, ':');
    int64_t port = 0;

    if (!colon || !is_host(value->text, (size_t)(colon - value->text))
        || !bs_decimal_read(bs_text(colon + 1), &port) || port < 1 || port > UINT16_MAX)
        return bs_reject(value->loader, 0, "write it as in 127.0.0.1:9464, \"[::1]:9464\" or :9464",
                         "not an address with a port from 1 to 65535");
    return bs_parse_text(value, field);
}
