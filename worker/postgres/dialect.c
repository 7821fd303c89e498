#include "postgres/dialect.h"

#include <libpq-fe.h>

#include "base/uri.h"

#define SCHEME "postgresql://"

/* libpq takes the last of two values, so an option's place decides which of them counts. */
typedef enum { LAST_RESORT, FALLBACK, STATED, OVERRIDING, PLACES } place;

typedef struct {
    const char *names, *values; /* patterns */
    const char *becomes;        /* if it ends in =, the value follows */
    place place;
} synonym;

/* The first row that matches applies. */
static const synonym SYNONYMS[] = {
    /* JDBC, asyncpg and node-postgres all verify the server when TLS is just switched on. The
     * last pattern is empty, for a bare ?ssl. */
    {"ssl", "true 1 ", "sslmode=verify-full", LAST_RESORT},
    {"ssl", "disable allow prefer require verify-ca verify-full", "sslmode=", FALLBACK},
    {"ssl", "no-verify", "sslmode=require", FALLBACK},
    {"sslmode", "no-verify", "sslmode=require", STATED},
    {"sslfactory", "org.postgresql.ssl.NonValidatingFactory", "sslmode=require", FALLBACK},
    /* Prisma's sslmode says only whether to encrypt. */
    {"sslaccept", "strict", "sslmode=verify-full", OVERRIDING},
    {"channelbinding", "*", "channel_binding=", STATED},
    {"gssencmode", "*", "gssencmode=", STATED},
    {"targetservertype", "primary master", "target_session_attrs=primary", STATED},
    {"targetservertype", "secondary slave", "target_session_attrs=standby", STATED},
    {"targetservertype", "prefersecondary preferslave", "target_session_attrs=prefer-standby",
     STATED},
    {"targetservertype", "any", "target_session_attrs=any", STATED},
};

/* Names and values, beside the tuning that all clients have. */
static const char *const IGNORED[][2] = {
    {"ssl", "false 0"},
    {"sslaccept", "accept_invalid_certs"},
    {"connectionlimit pgbouncer supa workaround uselibpqcompat *prepare* *querymode *execmode "
     "*fetchsize rewritebatchedinserts stringtype binarytransfer* autosave *savepoints logger* "
     "logunclosed* logservererrordetail applicationname *serverversion loadbalancehosts "
     "hostrecheckseconds useunicode reapingfrequency advisorylocks asyncfallback",
     "*"},
};

typedef struct {
    bool foreign; /* the scheme is not libpq's */
    bs_buffer options[PLACES];
    bs_buffer *search_path;
} translation;

const char *bs_dsn_after_scheme(const char *text)
{
    return bs_uri_after_scheme(
        text, "postgres postgresql postgres+* postgresql+* jdbc:postgresql postgis pgsql ecto");
}

static void write_option(const bs_uri_option *option, bs_buffer *out)
{
    bs_uri_encode(option->name, out);
    bs_buffer_printf(out, "=");
    bs_uri_encode(option->value, out);
    bs_buffer_printf(out, "&");
}

static bool is_libpqs(const bs_uri_option *option)
{
    BS_SCOPED(bs_buffer) uri = {0};

    bs_buffer_printf(&uri, SCHEME "?");
    write_option(option, &uri);

    PQconninfoOption *parsed = uri.failed ? NULL : PQconninfoParse(uri.data, NULL);
    const bool known = parsed != NULL;
    PQconninfoFree(parsed);
    return known;
}

static const synonym *find_synonym(const translation *self, const bs_uri_option *option)
{
    /* Under its own scheme, libpq has a meaning for this one: sslmode=require. */
    if (!self->foreign && strcmp(option->name, "ssl") == 0 && strcmp(option->value, "true") == 0)
        return NULL;
    for (size_t i = 0; i < BS_COUNT(SYNONYMS); i++)
        if (bs_uri_option_is(option, SYNONYMS[i].names, SYNONYMS[i].values))
            return &SYNONYMS[i];
    return NULL;
}

static bool is_ignored(const bs_uri_option *option)
{
    for (size_t i = 0; i < BS_COUNT(IGNORED); i++)
        if (bs_uri_option_is(option, IGNORED[i][0], IGNORED[i][1]))
            return true;
    return bs_uri_option_is_tuning(option);
}

/* libpq reads ssl=true and requiressl as an sslmode, which replaces any that is stated before. */
static bool would_weaken(const translation *self, const bs_uri_option *option)
{
    const char *stated = bs_buffer_text(&self->options[STATED]);

    return bs_uri_option_is(option, "ssl requiressl", "*")
           && (strstr(stated, "sslmode=verify") || strstr(stated, "sslmode=require"));
}

/* Prisma's `schema` is one name, in its exact case. The others are lists, as SET takes them. */
static bool take_search_path(bs_buffer *path, const bs_uri_option *option, bs_error *err)
{
    const char *quote = bs_uri_option_is(option, "schema", "*") ? "\"" : "";

    if (path->size > 0)
        return bs_uri_refuse_conflict(option, err);
    bs_buffer_printf(path, "%s", quote);
    for (const char *at = option->value; *at; at++)
        bs_buffer_printf(path, "%c%s", *at, *at == '"' ? quote : "");
    bs_buffer_printf(path, "%s", quote);
    return bs_buffer_ok(path, err);
}

static bool take_option(void *context, const bs_uri_option *option, bs_error *err)
{
    translation *self = context;
    const synonym *row = find_synonym(self, option);
    bs_buffer *out = &self->options[row ? row->place : STATED];

    if (row) {
        bs_buffer_printf(out, "%s", row->becomes);
        bs_uri_encode(strchr(row->becomes, '=')[1] ? "" : option->value, out);
        bs_buffer_printf(out, "&");
    } else if (is_libpqs(option)) {
        if (!would_weaken(self, option))
            write_option(option, out);
    } else if (bs_uri_option_is(option, "schema currentschema searchpath schemasearchpath", "?*")) {
        return take_search_path(self->search_path, option, err);
    } else if (!is_ignored(option)) {
        return bs_uri_refuse_unknown(option, err);
    }
    return bs_buffer_ok(out, err);
}

bool bs_dsn_translate(const char *text, bs_dsn *dsn, bs_error *err)
{
    const char *start = bs_dsn_after_scheme(text);

    if (!start) {
        bs_buffer_printf(&dsn->conninfo, "%s", text);
        return bs_buffer_ok(&dsn->conninfo, err);
    }

    /* libpq allows a ? in the credentials, so the query starts at the first one after them. */
    const char *at = start + strcspn(start, "@/");
    const char *host = *at == '@' ? at : start;
    const char *query = host + strcspn(host, "?");
    translation self = {.foreign = !bs_uri_after_scheme(text, "postgres postgresql"),
                        .search_path = &dsn->search_path};
    const bool ok =
        bs_uri_read_options(query + (*query == '?'), self.foreign, take_option, &self, err);

    bs_buffer_printf(&dsn->conninfo, SCHEME "%.*s?", (int)(query - start), start);
    for (size_t i = 0; i < PLACES; i++) {
        bs_buffer_append(&dsn->conninfo, self.options[i].data, self.options[i].size);
        bs_buffer_free(&self.options[i]);
    }
    return ok && bs_buffer_ok(&dsn->conninfo, err);
}

void bs_dsn_free(bs_dsn *dsn)
{
    bs_buffer_free(&dsn->conninfo);
    bs_buffer_free(&dsn->search_path);
}
