/* Opening and closing a bs_pg. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/decimal.h"
#include "postgres/dialect.h"
#include "postgres/pg.h"
#include "postgres/pg_internal.h"
#include "runtime/blocking_call.h"
#include "runtime/startup.h"

enum { CANCEL_MS = 1000, TIMEOUTS_PER_STATEMENT = 3, CONNECT_SECONDS = 10, RETRY_MS = 200 };

/* The work of the thread that connects. That thread may outlive its caller, so it has its own copy
 * of every text. */
typedef struct {
    PGconn *connection;
    bs_dsn dsn;
    bs_buffer host, address, port;
    bool primary;
} connect_task;

static atomic_uint_least64_t open_connections;

/* A notice can quote a member, so none is shown. libpq also delivers as a notice any error that
 * comes between statements. */
static void take_notice(void *pg, const PGresult *notice)
{
    bs_pg_note_idle_timeout(pg, notice);
}

/* Whether nothing listens on the port or the socket. libpq gives the error only as text. */
static bool was_refused(const PGconn *connection)
{
    const char *message = PQstatus(connection) == CONNECTION_BAD ? PQerrorMessage(connection) : "";

    return strstr(message, strerror(ECONNREFUSED)) || strstr(message, strerror(ENOENT));
}

static void open_connection(void *task)
{
    connect_task *self = task;
    const char *timeout = getenv("PGCONNECT_TIMEOUT");
    char usual_timeout[8];

    (void)snprintf(usual_timeout, sizeof usual_timeout, "%d", CONNECT_SECONDS);

    /* What comes before dbname is a default that the user's text can override. */
    const char *const settings[][2] = {
        {"fallback_application_name", "bloomswap"},
        {"connect_timeout", timeout ? timeout : usual_timeout},
        {"keepalives_idle", "10"},
        {"keepalives_interval", "5"},
        {"keepalives_count", "4"},
        {"tcp_user_timeout", "30000"},
        {"dbname", bs_buffer_text(&self->dsn.conninfo)},
        {"host", self->host.data},
        {"hostaddr", self->address.data},
        {"port", self->port.data},
        {"target_session_attrs", self->primary ? "primary" : NULL},
        {"client_encoding", "UTF8"},
    };
    const char *names[BS_COUNT(settings) + 1] = {NULL};
    const char *values[BS_COUNT(settings) + 1] = {NULL};

    for (size_t i = 0; i < BS_COUNT(settings); i++) {
        names[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    self->connection = PQconnectdbParams(names, values, 1);
    while (was_refused(self->connection) && bs_clock_ms() < bs_startup_ends_ms) {
        bs_sleep_ms(RETRY_MS);
        PQreset(self->connection);
    }
}

static void free_connect_task(void *task)
{
    connect_task *self = task;

    PQfinish(self->connection);
    bs_dsn_free(&self->dsn);
    bs_buffer_free(&self->host);
    bs_buffer_free(&self->address);
    bs_buffer_free(&self->port);
    free(self);
}

/* connect_timeout is the one knob that libpq has for a slow network, so statements follow it. */
static int64_t statement_timeout_ms(PGconn *connection)
{
    PQconninfoOption *options = PQconninfo(connection);
    int64_t seconds = 0;

    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (option->val && strcmp(option->keyword, "connect_timeout") == 0)
            (void)bs_decimal_read(bs_text(option->val), &seconds);
    PQconninfoFree(options);
    return (seconds > 0 ? seconds : CONNECT_SECONDS) * 1000 * TIMEOUTS_PER_STATEMENT;
}

static const char *parameter(const bs_pg *pg, const char *name)
{
    const char *value = PQparameterStatus(pg->connection, name);

    return value ? value : "";
}

static bool is_usable(bs_pg *pg, bs_error *err)
{
    if (PQstatus(pg->connection) != CONNECTION_OK || PQsetnonblocking(pg->connection, 1) != 0) {
        (void)bs_pg_fail(pg, NULL, err);
        if (PQconnectionUsedPassword(pg->connection))
            bs_error_blame_line_end(err, PQpass(pg->connection));
        return false;
    }
    if (PQserverVersion(pg->connection) < 140000)
        return bs_fail(err, BS_ERR_FAILED, "use PostgreSQL 14 or later", "PostgreSQL %d is too old",
                       PQserverVersion(pg->connection) / 10000);
    if (strstr(parameter(pg, "server_version"), "-YB-"))
        return bs_fail(err, BS_ERR_FAILED, "use PostgreSQL, or a service that runs it",
                       "YugabyteDB is not supported: it has no ctid or xmin, by which a rebuild "
                       "finds its rows");
    return true;
}

static connect_task *new_connect_task(const char *dsn, const PGconn *beside, bool primary,
                                      bs_error *err)
{
    connect_task *task = bs_alloc(1, sizeof *task, err);

    if (!task)
        return NULL;
    task->primary = primary;
    if (beside) {
        bs_buffer_printf(&task->host, "%s", PQhost(beside));
        bs_buffer_printf(&task->address, "%s", PQhostaddr(beside));
        bs_buffer_printf(&task->port, "%s", PQport(beside));
    }
    if (bs_dsn_translate(dsn, &task->dsn, err) && bs_buffer_ok(&task->host, err)
        && bs_buffer_ok(&task->address, err) && bs_buffer_ok(&task->port, err))
        return task;
    free_connect_task(task);
    return NULL;
}

static bool tick(void *waiter, bs_error *err)
{
    return bs_wait_tick(waiter, NULL, err);
}

static bs_pg *establish(const char *dsn, const PGconn *beside, bool primary, bs_waiter *waiter,
                        bs_error *err)
{
    connect_task *task = new_connect_task(dsn, beside, primary, err);
    const bs_call_limits limits = {.check = tick, .owner = waiter};

    if (!task || !bs_blocking_call(open_connection, free_connect_task, task, limits, err))
        return NULL;

    bs_pg *pg = bs_alloc(1, sizeof *pg, err);
    if (pg) {
        *pg = (bs_pg){.connection = task->connection,
                      .dsn = dsn,
                      .search_path = task->dsn.search_path,
                      .waiter = waiter,
                      .idle_since_ms = bs_clock_ms(),
                      .opened_ms = bs_clock_ms()};
        open_connections++;
        task->connection = NULL;
        task->dsn.search_path = (bs_buffer){0};
    }
    free_connect_task(task);
    if (!pg)
        return NULL;
    if (!is_usable(pg, err)) {
        bs_pg_close(pg);
        return NULL;
    }
    PQsetNoticeReceiver(pg->connection, take_notice, pg);
    pg->timeout_ms = statement_timeout_ms(pg->connection);
    return pg;
}

bs_pg *bs_pg_connect(const char *dsn, bs_waiter *waiter, bs_error *err)
{
    return establish(dsn, NULL, false, waiter, err);
}

bs_pg *bs_pg_connect_primary(const char *dsn, bs_waiter *waiter, bs_error *err)
{
    return establish(dsn, NULL, true, waiter, err);
}

bs_pg *bs_pg_connect_beside(const bs_pg *other, bs_waiter *waiter, bs_error *err)
{
    return establish(other->dsn, other->connection, false, waiter, err);
}

/* If the server was a primary, it must still be one. As a standby, it would lack the latest
 * rows. */
bool bs_pg_reconnect(bs_pg *pg, bs_error *err)
{
    const bool primary = strcmp(parameter(pg, "in_hot_standby"), "on") != 0;
    bs_pg *fresh = establish(pg->dsn, pg->connection, primary, pg->waiter, err);

    if (!fresh)
        return false;
    PQfinish(pg->connection);
    pg->connection = fresh->connection;
    pg->idled_out = false;
    PQsetNoticeReceiver(pg->connection, take_notice, pg);
    fresh->connection = NULL;
    bs_pg_close(fresh);
    return true;
}

/* Only libpq 17 and later can encrypt a cancel request as they do the connection. */
#ifdef LIBPQ_HAS_ASYNC_CANCEL
static void *new_cancel(PGconn *connection)
{
    return PQcancelCreate(connection);
}

static void send_cancel(void *task)
{
    (void)PQcancelBlocking(task);
}

static void free_cancel(void *task)
{
    PQcancelFinish(task);
}
#else
static void *new_cancel(PGconn *connection)
{
    return PQgetCancel(connection);
}

static void send_cancel(void *task)
{
    char ignored[256];

    (void)PQcancel(task, ignored, sizeof ignored);
}

static void free_cancel(void *task)
{
    PQfreeCancel(task);
}
#endif

static void cancel_statement(PGconn *connection)
{
    const bs_call_limits limits = {.timeout_ms = CANCEL_MS};
    void *cancel = new_cancel(connection);
    bs_error ignored;

    if (cancel && bs_blocking_call(send_cancel, free_cancel, cancel, limits, &ignored))
        free_cancel(cancel);
}

void bs_pg_close(bs_pg *pg)
{
    if (!pg)
        return;
    /* A backend notices a closed socket only when it next writes, which may be hours away. */
    if (PQtransactionStatus(pg->connection) == PQTRANS_ACTIVE)
        cancel_statement(pg->connection);
    PQclear(pg->rows);
    PQfinish(pg->connection);
    bs_buffer_free(&pg->search_path);
    free(pg);
    open_connections--;
}

uint64_t bs_pg_count_open(void)
{
    return open_connections;
}
