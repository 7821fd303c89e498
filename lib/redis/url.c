#include "redis/url.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/un.h>

#include "base/decimal.h"
#include "base/uri.h"

static const char PLAIN_SCHEMES[] = "redis valkey tcp";
static const char TLS_SCHEMES[] = "rediss valkeys tls redis+ssl redis+tls";
static const char SOCKET_SCHEMES[] = "unix redis+unix valkey+unix redis[+-]socket";

static bool bad_url(bs_error *err, const char *fault)
{
    return bs_fail(err, BS_ERR_CONFIG,
                   "write redis://[user:password@]host[:port][/database], rediss://... or "
                   "unix:///path[?db=N], and percent-encode any of / ? # % @ in the password; "
                   "Sentinels go in the `sentinel` settings",
                   "the Redis URL %s", fault);
}

static bs_bytes span(const char *from, const char *to)
{
    return (bs_bytes){(const uint8_t *)from, (size_t)(to - from)};
}

static bool percent_decode(bs_bytes text, bs_buffer *out, bs_error *err)
{
    return bs_uri_decode(text, false, out)
               ? bs_buffer_ok(out, err)
               : bad_url(err, "has a % without two hex digits after it");
}

/* As in redis-cli, a lone word before the @ is the password. */
static bool parse_credentials(const char *from, const char *to, bs_url *url, bs_error *err)
{
    const char *colon = memchr(from, ':', (size_t)(to - from));

    if (colon && !percent_decode(span(from, colon), &url->username, err))
        return false;
    return percent_decode(span(colon ? colon + 1 : from, to), &url->password, err);
}

/* After its "%25": what RFC 6874 lets a zone hold without further escapes. */
static bool is_zone(const char *text)
{
    return *text
           && !text[strspn(text,
                           "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_~")];
}

/* Gives each address one spelling. A zone, as in "fe80::1%25eth0", is kept. */
static bool normalise_ipv6(char *host, size_t capacity)
{
    struct in6_addr binary;
    char zone[64] = "";
    char *percent = strchr(host, '%');

    if (percent) {
        if (strncmp(percent, "%25", 3) != 0 || !is_zone(percent + 3)
            || strlen(percent) >= sizeof zone)
            return false;
        (void)snprintf(zone, sizeof zone, "%%%s", percent + 3);
        *percent = '\0';
    }
    if (inet_pton(AF_INET6, host, &binary) != 1
        || !inet_ntop(AF_INET6, &binary, host, (socklen_t)capacity))
        return false;
    (void)snprintf(host + strlen(host), capacity - strlen(host), "%s", zone);
    return true;
}

static bool normalise_name(char *host)
{
    for (char *c = host; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c = (char)(*c - 'A' + 'a');
    return host[strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_")] == '\0';
}

static bool parse_host(const char *from, const char *to, int64_t port, bs_address *address,
                       bs_error *err)
{
    bool bracketed = from < to && *from == '[';
    const char *end = memchr(from, bracketed ? ']' : ':', (size_t)(to - from));

    if (bracketed && !end)
        return bad_url(err, "has a [ without a ]");
    if (!end)
        end = to;

    bs_bytes host = end == from ? bs_text("127.0.0.1") : span(from + bracketed, end);
    const char *colon = end + bracketed;
    if (colon < to
        && (*colon != ':' || !bs_decimal_read(span(colon + 1, to), &port) || port < 1
            || port > UINT16_MAX))
        return bad_url(err, "has a port that is not a number from 1 to 65535");
    if (!bs_address_set(address, host, port)
        || !(bracketed ? normalise_ipv6(address->host, sizeof address->host)
                       : normalise_name(address->host)))
        return bad_url(err, "has a host that is neither a name nor an IP address");
    return true;
}

static bool parse_socket_path(bs_bytes text, bs_address *address, bs_error *err)
{
    BS_SCOPED(bs_buffer) path = {0};

    /* Errors show the path. */
    if (memmem(text.data, text.size, "@/", 2) || memmem(text.data, text.size, "password=", 9))
        return bad_url(err, "has a socket path that may hold part of a password");

    if (!percent_decode(text, &path, err))
        return false;
    if (path.size >= sizeof((struct sockaddr_un){0}).sun_path)
        return bad_url(err, "has a path that is too long for a Unix socket");
    if (path.size < 2 || strlen(path.data) != path.size)
        return bad_url(err, "has no socket path");
    memcpy(address->host, path.data, path.size + 1);
    return true;
}

static bool parse_database(bs_bytes text, bs_url *url, bs_error *err)
{
    if (text.size > 0
        && (!bs_decimal_read(text, &url->database) || url->database < 0
            || url->database > INT32_MAX))
        return bad_url(err, "has a database that is not a number");
    return true;
}

/* `database` is the one in the path, or empty. */
static bool parse_query(const char *query, bs_bytes database, bs_url *url, bs_error *err)
{
    BS_SCOPED(bs_buffer) number = {0};

    /* Then what was read as the host may be the start of a password. */
    if (strpbrk(query, "@#"))
        return bad_url(err, "has a #, or an @ among its options");
    bs_buffer_append(&number, database.data, database.size);
    return bs_url_read_options(query + (*query == '?'), url, &number, err)
           && bs_buffer_ok(&number, err) && parse_database(bs_buffer_bytes(&number), url, err);
}

const char *bs_url_after_scheme(const char *text)
{
    const char *rest = bs_uri_after_scheme(text, PLAIN_SCHEMES);

    if (!rest)
        rest = bs_uri_after_scheme(text, TLS_SCHEMES);
    return rest ? rest : bs_uri_after_scheme(text, SOCKET_SCHEMES);
}

size_t bs_url_list_first(const char *list, const char **rest)
{
    for (const char *end = strpbrk(list, ",\n"); end; end = strpbrk(*rest, ",\n")) {
        *rest = end + 1 + strspn(end + 1, " ");
        if (bs_url_after_scheme(*rest))
            return (size_t)(end - list);
    }
    *rest = NULL;
    return strlen(list);
}

bool bs_url_parse(const char *text, uint16_t default_port, bs_url *url, bs_error *err)
{
    const char *start = bs_url_after_scheme(text);
    const bool local = bs_uri_after_scheme(text, SOCKET_SCHEMES) != NULL;

    *url = (bs_url){.tls = bs_uri_after_scheme(text, TLS_SCHEMES) != NULL};
    if (!start && (strcasestr(text, ",password=") || strcasestr(text, ",ssl=")))
        return bs_fail(err, BS_ERR_CONFIG,
                       "write rediss://:PASSWORD@HOST:PORT, with the password percent-encoded; "
                       "without ssl=True, begin with redis://",
                       "this is a connection string of StackExchange.Redis, as Azure shows it, and "
                       "not a URL");
    if (!start)
        return bad_url(err, "does not start with redis://, rediss:// or unix://");

    const char *path = start + strcspn(start, "/?#");
    const char *query = path + strcspn(path, "?#");
    const char *at = memrchr(start, '@', (size_t)(path - start));
    const char *host = at ? at + 1 : start;

    if (at && !parse_credentials(start, at, url, err))
        return false;
    if (local && host != path)
        return bad_url(err, "has a socket path that does not start with /");
    if (local)
        return parse_socket_path(span(path, query), &url->address, err)
               && parse_query(query, bs_text(""), url, err);
    return parse_host(host, path, default_port, &url->address, err)
           && parse_query(query, span(path + (path < query), query), url, err);
}

void bs_url_free(bs_url *url)
{
    bs_buffer_free(&url->username);
    bs_buffer_free(&url->password);
    bs_buffer_free(&url->ca_file);
    bs_buffer_free(&url->cert_file);
    bs_buffer_free(&url->key_file);
}

bool bs_address_set(bs_address *address, bs_bytes host, int64_t port)
{
    if (host.size == 0 || host.size >= sizeof address->host || port < 1 || port > UINT16_MAX)
        return false;
    memcpy(address->host, host.data, host.size);
    address->host[host.size] = '\0';
    address->port = (uint16_t)port;
    return true;
}

bool bs_address_equal(const bs_address *a, const bs_address *b)
{
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}

bs_address_name bs_address_print(const bs_address *address)
{
    bs_address_name name;
    bool ipv6 = strchr(address->host, ':') != NULL;

    if (address->port == 0)
        (void)snprintf(name.text, sizeof name.text, "%s", address->host);
    else
        (void)snprintf(name.text, sizeof name.text, ipv6 ? "[%s]:%u" : "%s:%u", address->host,
                       (unsigned)address->port);
    return name;
}
