/* PostgreSQL's errors, with a remedy and without members. */
#include <ctype.h>
#include <stdio.h>

#include "postgres/pg.h"
#include "postgres/pg_internal.h"

static const char CHECK_SERVER[] =
    "check that PostgreSQL is up, and the address and credentials in `postgres`";
static const char CHECK_TLS[] =
    "name the authority's certificate with sslrootcert=FILE in `postgres`, and check the host's "
    "name; sslcert is for a client's certificate, although Prisma means the authority's by it";
static const char CHECK_SQL[] = "check `table`, `member`, `where` or `query`";
/* Raised by our own statements, with the remedy as its hint. */
static const char OUR_REFUSAL[] = "42BS0";
static const char IDLED_OUT[] = "57P05";

/* The first row whose prefix fits the SQLSTATE applies. */
static const struct {
    const char *prefix;
    bs_error_kind kind;
    const char *remedy;
} REMEDIES[] = {
    {"08", BS_ERR_CONNECTION, CHECK_SERVER},
    {IDLED_OUT, BS_ERR_CONNECTION, "raise idle_session_timeout for the role in `postgres`"},
    {"57P", BS_ERR_CONNECTION, "run again once PostgreSQL is back"},
    {"25P03", BS_ERR_CONNECTION, "run again; the worker stalled for too long"},
    {"42501", BS_ERR_FAILED,
     "grant the privilege (see sql/grants); under a row-security policy the role needs BYPASSRLS, "
     "since a scan of some of the rows would lose members"},
    {"40", BS_ERR_FAILED,
     "run again; on a standby, turn on hot_standby_feedback or raise max_standby_streaming_delay"},
    {"55P03", BS_ERR_FAILED, "run again when the transaction that holds the lock has ended"},
    {"57014", BS_ERR_FAILED, "run again, and find out what cancelled the statement"},
    {"53", BS_ERR_FAILED, "free the resource on the server, then run again"},
    {"22", BS_ERR_FAILED,
     "mend the row, or leave it out with `where`; PostgreSQL's log has the value"},
    {"", BS_ERR_FAILED, CHECK_SQL},
};

/* Errors about the server, its resources and its locks name no row. Those about SQL and privileges
 * name only objects, unless the statement reads rows: a cast to regclass makes an object of one. */
static bool may_quote_data(const bs_pg *pg, const char *sqlstate)
{
    const char class[] = {sqlstate[0], sqlstate[1], '\0'};

    return !strstr("08 25 40 53 55 57 58", class)
           && (pg->reads_rows || !strstr("0A 28 2B 3D 3F 42 54", class));
}

static void one_line(bs_bytes text, char *out, size_t capacity)
{
    size_t used = 0;

    for (size_t i = 0; i < text.size && used + 1 < capacity; i++) {
        if (!isspace(text.data[i]))
            out[used++] = (char)text.data[i];
        else if (used > 0 && out[used - 1] != ' ')
            out[used++] = ' ';
    }
    while (used > 0 && out[used - 1] == ' ')
        used--;
    out[used] = '\0';
}

/* The part of the server's message that cannot hold a member. */
static bs_bytes safe_message(const bs_pg *pg, const PGresult *result, const char *sqlstate)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *origin = PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION);
    /* A function can raise any text, under any SQLSTATE. A remote server's error has a context too.
     */
    const bool in_function = pg->reads_rows && PQresultErrorField(result, PG_DIAG_CONTEXT);

    if (message && !in_function && !may_quote_data(pg, sqlstate))
        return bs_text(message);
    if (!message || !origin || in_function
        || strncmp(origin, "exec_stmt_", strlen("exec_stmt_")) == 0)
        return bs_text("a function raised an error, whose text is in the server's log");
    return (bs_bytes){(const uint8_t *)message, strcspn(message, ":\"'0123456789")};
}

void bs_pg_note_idle_timeout(bs_pg *pg, const PGresult *error)
{
    const char *sqlstate = PQresultErrorField(error, PG_DIAG_SQLSTATE);

    pg->idled_out |= sqlstate && strcmp(sqlstate, IDLED_OUT) == 0;
}

bool bs_pg_fail(bs_pg *pg, const PGresult *result, bs_error *err)
{
    const char *sqlstate = result ? PQresultErrorField(result, PG_DIAG_SQLSTATE) : NULL;
    char text[BS_ERROR_TEXT];
    size_t row = 0;

    (void)snprintf(pg->sqlstate, sizeof pg->sqlstate, "%s", sqlstate ? sqlstate : "");
    bs_pg_note_idle_timeout(pg, result);
    if (!sqlstate) {
        one_line(bs_text(PQerrorMessage(pg->connection)), text, sizeof text);
        return bs_fail(err, BS_ERR_CONNECTION,
                       strstr(text, "certificate") ? CHECK_TLS : CHECK_SERVER, "PostgreSQL: %s",
                       text);
    }
    if (strcmp(sqlstate, OUR_REFUSAL) == 0 && !pg->reads_rows) {
        const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);

        one_line(safe_message(pg, result, sqlstate), text, sizeof text);
        return bs_fail(err, BS_ERR_CONFIG, hint ? hint : CHECK_SQL, "%s", text);
    }
    while (strncmp(sqlstate, REMEDIES[row].prefix, strlen(REMEDIES[row].prefix)) != 0)
        row++;
    one_line(safe_message(pg, result, sqlstate), text, sizeof text);
    return bs_fail(err, REMEDIES[row].kind, REMEDIES[row].remedy, "PostgreSQL: %s (SQLSTATE %s)",
                   text, sqlstate);
}
