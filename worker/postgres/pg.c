#include "postgres/pg.h"

#include <ctype.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "postgres/pg_internal.h"

enum { ROLLBACK_MS = 2000, QUICK_US = 20000 };
/* Only after this many rows does a COPY pause to let rows gather. A shorter one may be a catch-up,
 * where every millisecond counts. */
enum { MANY_ROWS = 100000 };

bs_number_text bs_number(int64_t value)
{
    bs_number_text number;

    (void)snprintf(number.text, sizeof number.text, "%" PRId64, value);
    return number;
}

/* Appends the value for the text between a pair of braces. False if there is no such value. */
static bool fill_value(const bs_pg *pg, const char *name, size_t size, bs_values values,
                       bs_buffer *out)
{
    const char quote = name[0];
    const bool quoted = size > 2 && (quote == '\'' || quote == '"');
    const bs_bytes wanted = {(const uint8_t *)name + quoted, quoted ? size - 2 : size};

    while (values && values[0] && !bs_bytes_equal(bs_text(values[0]), wanted))
        values += 2;
    if (!values || !values[0])
        return false;
    if (!quoted) {
        bs_buffer_append(out, values[1], strlen(values[1]));
        return true;
    }

    char *escaped = (quote == '"' ? PQescapeIdentifier : PQescapeLiteral)(pg->connection, values[1],
                                                                          strlen(values[1]));
    if (escaped)
        bs_buffer_append(out, escaped, strlen(escaped));
    else
        out->failed = true;
    PQfreemem(escaped);
    return true;
}

void bs_pg_fill(const bs_pg *pg, const char *template, bs_values values, bs_buffer *out)
{
    while (*template) {
        size_t size = strcspn(template + 1, "{}") + 1;

        if (template[0] == '{' && template[size] == '}'
            && fill_value(pg, template + 1, size - 1, values, out))
            size++;
        else
            bs_buffer_append(out, template, size);
        template += size;
    }
}

void bs_pg_enclose(const char *sql, bs_buffer *out)
{
    size_t size = strlen(sql);

    while (size > 0 && (isspace((unsigned char)sql[size - 1]) || sql[size - 1] == ';'))
        size--;
    /* The newline ends any comment that the SQL ends with. */
    bs_buffer_printf(out, "(%.*s%s)", (int)size, sql, strstr(sql, "--") ? "\n" : "");
}

static bool send_sql(bs_pg *pg, const char *sql, bool streamed, bs_error *err)
{
    pg->idle_since_ms = 0;
    pg->reads_rows = streamed;

    const bool sent = streamed
                          ? PQsendQueryParams(pg->connection, sql, 0, NULL, NULL, NULL, NULL, 1)
                                && PQsetSingleRowMode(pg->connection)
                          : PQsendQuery(pg->connection, sql);
    return sent || bs_pg_fail(pg, NULL, err);
}

static bool start(bs_pg *pg, const char *template, bs_values values, bool streamed, bs_error *err)
{
    BS_SCOPED(bs_buffer) sql = {0};

    bs_pg_fill(pg, template, values, &sql);
    return bs_buffer_ok(&sql, err) && send_sql(pg, sql.data, streamed, err);
}

bool bs_pg_send(bs_pg *pg, const char *template, bs_values values, bs_error *err)
{
    return start(pg, template, values, false, err);
}

bool bs_pg_stream(bs_pg *pg, const char *template, bs_values values, bs_error *err)
{
    return start(pg, template, values, true, err);
}

bool bs_pg_poll(bs_pg *const *pgs, size_t count, int ms, bs_error *err)
{
    struct pollfd sockets[BS_PG_MAX_POLLED] = {0};

    if (!bs_wait_tick(pgs[0]->waiter, pgs[0], err))
        return false;
    for (size_t i = 0; i < count; i++) {
        int unsent = PQflush(pgs[i]->connection);
        if (unsent < 0 || PQsocket(pgs[i]->connection) < 0)
            return bs_pg_fail(pgs[i], NULL, err);
        sockets[i].fd = PQsocket(pgs[i]->connection);
        sockets[i].events = unsent ? POLLIN | POLLOUT : POLLIN;
    }
    (void)poll(sockets, count, ms);
    for (size_t i = 0; i < count; i++)
        if (sockets[i].revents && !PQconsumeInput(pgs[i]->connection))
            return bs_pg_fail(pgs[i], NULL, err);
    return true;
}

bool bs_pg_is_busy(const bs_pg *pg)
{
    return PQisBusy(pg->connection);
}

static bool await_result(bs_pg *pg, int64_t deadline, bs_error *err)
{
    while (PQisBusy(pg->connection)) {
        if (!bs_pg_poll(&pg, 1, BS_TICK_MS, err))
            return false;
        if (bs_clock_ms() > deadline && PQisBusy(pg->connection))
            return bs_fail(err, BS_ERR_CONNECTION,
                           "check the network, the server and any pooler; statements get three "
                           "times the connect_timeout of `postgres`",
                           "PostgreSQL did not answer in time");
    }
    return true;
}

bool bs_pg_finish(bs_pg *pg, int64_t timeout_ms, bs_error *err)
{
    const int64_t deadline = bs_clock_ms() + timeout_ms;
    bs_error later; /* a server that says why it hangs up says more than the hang-up does */
    bool ok = true;

    PQclear(pg->rows);
    pg->rows = NULL;
    pg->sqlstate[0] = '\0';
    while (await_result(pg, deadline, ok ? err : &later)) {
        PGresult *result = PQgetResult(pg->connection);
        if (!result) {
            pg->idle_since_ms = bs_clock_ms();
            return ok;
        }

        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_TUPLES_OK || status == PGRES_SINGLE_TUPLE) {
            PQclear(pg->rows);
            pg->rows = result;
            if (status == PGRES_SINGLE_TUPLE)
                return ok;
            continue;
        }
        if (ok && status != PGRES_COMMAND_OK && status != PGRES_COPY_OUT)
            ok = bs_pg_fail(pg, result, err);
        PQclear(result);
        if (status == PGRES_COPY_OUT || status == PGRES_COPY_IN)
            return ok;
    }
    pg->sqlstate[0] = '\0';
    return false;
}

/* The server sends 8 KB at a time, and would pay for waking us on each. */
static void let_rows_gather(const bs_pg *pg)
{
    static const struct timespec NAP = {.tv_nsec = 700000};
    struct pollfd socket = {.fd = PQsocket(pg->connection), .events = POLLIN};

    if (poll(&socket, 1, 0) == 0)
        (void)nanosleep(&NAP, NULL);
}

bool bs_pg_read_copy(bs_pg *pg, bs_pg_copy_sink *take, void *context, bs_error *err)
{
    uint64_t rows = 0;
    bool ok = true;

    while (ok) {
        char *message;
        const int size = PQgetCopyData(pg->connection, &message, 1);

        /* Rows can come by the million and the statement still fail: only its result counts. */
        if (size == -1)
            return bs_pg_finish(pg, BS_PG_NO_LIMIT, err);
        if (size < 0)
            return bs_pg_fail(pg, NULL, err);
        if (size > 0) {
            ok = take(context, (bs_bytes){(uint8_t *)message, (size_t)size}, err);
            PQfreemem(message);
            rows++;
        } else {
            if (rows > MANY_ROWS)
                let_rows_gather(pg);
            ok = bs_pg_poll(&pg, 1, BS_TICK_MS, err);
        }
    }
    return false;
}

static bool run_sql(bs_pg *pg, int64_t extra_ms, const char *sql, bs_error *err)
{
    return send_sql(pg, sql, false, err) && bs_pg_finish(pg, pg->timeout_ms + extra_ms, err);
}

/* idle_session_timeout ends a session only between transactions, where ours hold nothing, and
 * before it has read the next statement. So that statement can be sent again on a new
 * connection. */
bool bs_pg_run_slow(bs_pg *pg, int64_t extra_ms, const char *template, bs_values values,
                    bs_error *err)
{
    const bool was_idle = bs_pg_is_idle(pg);
    BS_SCOPED(bs_buffer) sql = {0};
    bs_error failure; /* one that a second try makes good must leave err alone */

    bs_pg_fill(pg, template, values, &sql);

    bool ok = bs_buffer_ok(&sql, &failure) && run_sql(pg, extra_ms, sql.data, &failure);
    if (!ok && was_idle && pg->idled_out && !sql.failed)
        ok = bs_pg_reconnect(pg, &failure) && run_sql(pg, extra_ms, sql.data, &failure);
    if (!ok)
        *err = failure;
    return ok;
}

bool bs_pg_run(bs_pg *pg, const char *template, bs_values values, bs_error *err)
{
    return bs_pg_run_slow(pg, 0, template, values, err);
}

bool bs_pg_run_scan(bs_pg *pg, const char *template, bs_values values, bs_error *err)
{
    if (!bs_pg_send(pg, template, values, err))
        return false;
    pg->reads_rows = true;
    return bs_pg_finish(pg, BS_PG_NO_LIMIT, err);
}

bool bs_pg_run_locking(bs_pg *pg, const char *template, bs_values values, bs_error *err)
{
    const int64_t waiting_from_us = bs_clock_us() + QUICK_US;
    const bool ok = bs_pg_run_slow(pg, BS_PG_NO_LIMIT, template, values, err);
    const int64_t waited_us = bs_clock_us() - waiting_from_us;

    if (pg->waiter && waited_us > 0)
        pg->waiter->idle_us += waited_us;
    return ok;
}

bool bs_pg_run_on_path(bs_pg *pg, const char *template, bs_values values, bs_error *err)
{
    BS_SCOPED(bs_buffer) sql = {0};

    if (pg->search_path.size > 0)
        bs_pg_fill(pg, "SELECT pg_catalog.set_config('search_path', {'path'}, true);\n",
                   BS_VALUES("path", pg->search_path.data), &sql);
    bs_pg_fill(pg, template, values, &sql);
    return bs_buffer_ok(&sql, err) && bs_pg_run(pg, "{sql}", BS_VALUES("sql", sql.data), err);
}

bool bs_pg_backend_pid(bs_pg *pg, bs_number_text *pid, bs_error *err)
{
    if (!bs_pg_run(pg, "SELECT pg_catalog.pg_backend_pid()", NULL, err))
        return false;
    *pid = bs_number(bs_pg_int(pg, 0, 0));
    return true;
}

void bs_pg_rollback(bs_pg *pg)
{
    PGTransactionStatusType status = PQtransactionStatus(pg->connection);
    bs_waiter *waiter = pg->waiter;
    bs_error ignored;

    if (status != PQTRANS_INTRANS && status != PQTRANS_INERROR)
        return;
    pg->waiter = NULL;
    if (bs_pg_send(pg, "ROLLBACK", NULL, &ignored))
        (void)bs_pg_finish(pg, ROLLBACK_MS, &ignored);
    pg->waiter = waiter;
}

size_t bs_pg_rows(const bs_pg *pg)
{
    return (size_t)PQntuples(pg->rows);
}

const char *bs_pg_text(const bs_pg *pg, size_t row, int column)
{
    return row < bs_pg_rows(pg) ? PQgetvalue(pg->rows, (int)row, column) : "";
}

bs_bytes bs_pg_bytes(const bs_pg *pg, size_t row, int column)
{
    size_t size = row < bs_pg_rows(pg) ? (size_t)PQgetlength(pg->rows, (int)row, column) : 0;

    return (bs_bytes){(const uint8_t *)bs_pg_text(pg, row, column), size};
}

int64_t bs_pg_int(const bs_pg *pg, size_t row, int column)
{
    return strtoll(bs_pg_text(pg, row, column), NULL, 10);
}

bool bs_pg_bool(const bs_pg *pg, size_t row, int column)
{
    return bs_pg_text(pg, row, column)[0] == 't';
}

unsigned bs_pg_column_type(const bs_pg *pg, int column)
{
    return column < PQnfields(pg->rows) ? PQftype(pg->rows, column) : InvalidOid;
}

const char *bs_pg_column_name(const bs_pg *pg, int column)
{
    return PQfname(pg->rows, column);
}

bool bs_pg_lock_was_denied(const bs_pg *pg)
{
    /* A wait that closes a cycle can end as a deadlock before its timeout. */
    return bs_pg_failed_with(pg, "55P03") || bs_pg_failed_with(pg, "40P01");
}

bool bs_pg_failed_with(const bs_pg *pg, const char *sqlstate)
{
    return strncmp(pg->sqlstate, sqlstate, strlen(sqlstate)) == 0;
}

int64_t bs_pg_idle_ms(const bs_pg *pg)
{
    return pg->idle_since_ms ? bs_clock_ms() - pg->idle_since_ms : 0;
}

int64_t bs_pg_timeout_ms(const bs_pg *pg)
{
    return pg->timeout_ms;
}

void bs_pg_set_timeout_ms(bs_pg *pg, int64_t timeout_ms)
{
    pg->timeout_ms = timeout_ms;
}

int bs_pg_server_version(const bs_pg *pg)
{
    return PQserverVersion(pg->connection);
}

bool bs_pg_is_idle(const bs_pg *pg)
{
    return PQtransactionStatus(pg->connection) == PQTRANS_IDLE;
}

void bs_pg_set_waiter(bs_pg *pg, bs_waiter *waiter)
{
    pg->waiter = waiter;
}
