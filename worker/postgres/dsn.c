#include "postgres/dsn.h"

#include <libpq-fe.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "postgres/dialect.h"

/* Errors from libpq and from the server quote hosts, ports, users and most other values. So a text
 * is refused if libpq could have put part of a password in one of them. */

static bool holds(const char *from, const char *to, const char *part)
{
    return from < to && memmem(from, (size_t)(to - from), part, strlen(part));
}

/* libpq ends the credentials at the first @, unless a / comes before it. */
static bool splits_credentials(const char *dsn)
{
    const char *start = bs_dsn_after_scheme(dsn);

    if (!start)
        return false;

    const char *end = start + strcspn(start, "@/");
    const char *host = *end == '@' ? end + 1 : start;
    const char *query = host + strcspn(host, "?");

    /* In host?password=a@b, it takes the query for credentials. */
    if (holds(start + strcspn(start, "?"), host, "password="))
        return true;
    for (const char *at = strchr(start + strcspn(start, ":"), '@'); at; at = strchr(at + 1, '@')) {
        if (at < host)
            continue;
        if (at < query)
            return true;

        /* An @ is allowed in a parameter's value, unless a host with a port or a database follows
         * it. In a password or a path, it is allowed even then. */
        const char *name = at;
        while (name > query && name[-1] != '&')
            name--;
        const bool is_path = holds(name, at, "=/") && !holds(name, at, "user=");
        if (strcspn(at, "&:/") < strcspn(at, "&") && !is_path && !holds(name, at, "password="))
            return true;
    }
    return false;
}

static bool is_host(const char *item)
{
    return *item == '/' || *item == '@' || strcspn(item, ",@=;") == strcspn(item, ",");
}

static bool is_port(const char *item)
{
    char *end = NULL;
    const long port = strtol(item, &end, 10);

    return strchr(",", end[strspn(end, " ")]) && (end == item || (port > 0 && port <= UINT16_MAX));
}

static bool all_are(bool (*is_sound)(const char *item), const char *list)
{
    while (is_sound(list)) {
        list += strcspn(list, ",");
        if (*list++ == '\0')
            return true;
    }
    return false;
}

/* Whether a password has run into this value, as in "user= password=x", "dbname=app;password=x" or
 * "dbname=postgres://app:x@db". A setting of the server, as in "options='-c app.password=x'", does
 * not count. */
static bool swallows_password(const char *value)
{
    const char *word = strcasestr(value, "password=");
    const char *url = strstr(value, "://");

    return (word && (word == value || !strchr("._", word[-1]))) || (url && strchr(url, '@'));
}

static const char *find_fault(const PQconninfoOption *options)
{
    if (!options)
        return "not a PostgreSQL URI, nor a connection string of parameters that libpq knows";
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        if (!option->val || option->dispchar[0] == '*')
            continue;
        if (swallows_password(option->val))
            return "a password has run into the value of another parameter";
        if (strcmp(option->keyword, "host") == 0 && !all_are(is_host, option->val))
            return "a host is not a name, an address or a socket";
        if (strcmp(option->keyword, "port") == 0 && !all_are(is_port, option->val))
            return "a port is not a number from 1 to 65535";
    }
    return NULL;
}

static bool refuse(const char *fault, bs_error *err)
{
    return bs_fail(err, BS_ERR_CONFIG,
                   "write postgresql://user:password@host:5432/database, with special "
                   "characters percent-encoded (@ is %40, / is %2F), or \"host=... dbname=... "
                   "password='...'\", with a value after each =",
                   "%s", fault);
}

static bool check_conninfo(const char *conninfo, bs_error *err)
{
    /* libpq's own message quotes the text, and with it the password. */
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    const char *fault = find_fault(options);

    PQconninfoFree(options);
    if (fault && strcasestr(conninfo, " TimeZone="))
        return bs_fail(err, BS_ERR_CONFIG,
                       "leave it out; if your SQL depends on the zone, set it with ALTER ROLE ... "
                       "SET TimeZone",
                       "TimeZone is a parameter of Go's drivers, which libpq does not know");
    return !fault || refuse(fault, err);
}

bool bs_postgres_dsn_check(const char *text, bs_error *err)
{
    BS_SCOPED(bs_dsn) dsn = {0};

    if (splits_credentials(text))
        return refuse("the URI has an @ that leaves it unclear where the password ends", err);
    return bs_dsn_translate(text, &dsn, err) && check_conninfo(bs_buffer_text(&dsn.conninfo), err);
}

/* NULL if the text is not sound. */
static PQconninfoOption *parse(const char *text, bs_dsn *dsn)
{
    return bs_dsn_translate(text, dsn, &(bs_error){0})
               ? PQconninfoParse(bs_buffer_text(&dsn->conninfo), NULL)
               : NULL;
}

static const char *value_of(const PQconninfoOption *options, const char *name, const char *unset)
{
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (option->val && strcmp(option->keyword, name) == 0)
            return option->val;
    return unset;
}

void bs_postgres_dsn_describe(const char *text, bs_buffer *out)
{
    BS_SCOPED(bs_dsn) dsn = {0};
    PQconninfoOption *options = parse(text, &dsn);
    const char *port = value_of(options, "port", "");

    bs_buffer_printf(out, "%s%s%s/%s", value_of(options, "host", "$PGHOST"), *port ? ":" : "", port,
                     value_of(options, "dbname", "$PGDATABASE"));
    PQconninfoFree(options);
}

uint64_t bs_postgres_dsn_digest(const char *text, bool with_database)
{
    BS_SCOPED(bs_dsn) dsn = {0};
    PQconninfoOption *options = parse(text, &dsn);
    uint64_t digest = 0;

    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        const char *name = option->keyword;
        if (option->val
            && (strcmp(name, "host") == 0 || strcmp(name, "port") == 0
                || (with_database && strcmp(name, "dbname") == 0)))
            digest = XXH3_64bits_withSeed(option->val, strlen(option->val), digest);
    }
    if (with_database && dsn.search_path.size > 0)
        digest = XXH3_64bits_withSeed(dsn.search_path.data, dsn.search_path.size, digest);
    PQconninfoFree(options);
    return digest;
}
