#include "capture/trigger/control.h"

#include "capture/writers.h"
#include "embedded/sql.h"

enum { POLL_MS = 2, PASS_MS = 5000, LAST_WRITERS_MS = 3000, CLEAN_UP_MS = 8000 };
enum { LONGEST_SILENCE_MS = 1000, BEATS_PER_STALL = 5, RENEW_EVERY_MS = 5000 };

static bool begin_transaction(const bs_capture *capture, bs_pg *pg, bs_error *err)
{
    return bs_selection_begin(bs_source_selection(capture->source), pg, false,
                              capture->spec->stall_ms, err);
}

static bool ask_for_lock(const bs_trigger_sql *sql, bs_pg *pg, int64_t wait_ms, bs_error *err)
{
    return bs_pg_send(pg, bs_sql_log_begin,
                      BS_VALUES(BS_TRIGGER_VALUES(sql), "wait_ms", bs_number(wait_ms).text), err);
}

static bool blame_holder(const bs_capture *capture, const bs_log_reader *log, bs_error *err)
{
    bs_writers holders = {.pg = log->pg, .lock_key = log->sql->capture_key.text};

    if (!bs_pg_run(log->pg, "ROLLBACK TO attempt", NULL, err)
        || !bs_writers_await(&holders, NULL, err))
        return false;
    if (holders.is_worker)
        return bs_fail(err, BS_ERR_TIMEOUT,
                       "give the two filters different names, and so a trigger each, or raise "
                       "`max_wait`",
                       "another worker has used this filter's trigger for over %g s, in %s",
                       (double)capture->spec->max_wait_ms / 1000, holders.open);
    return bs_writers_blame(holders.open[0] ? holders.open : "a transaction",
                            capture->spec->max_wait_ms, err);
}

/* Keeps our own idle timeout, and any pooler's, from ending the transaction. Behind a fence, that
 * timeout is what takes the fence down. */
static bool beat(void *owner, bs_error *err)
{
    const bs_capture *capture = owner;
    const bs_trigger *self = capture->rows;
    const size_t silence_ms =
        bs_min((size_t)capture->spec->stall_ms / BEATS_PER_STALL, LONGEST_SILENCE_MS);

    if (self->raised_us != 0 || bs_pg_idle_ms(self->log.pg) <= (int64_t)silence_ms)
        return true;
    if (bs_pg_run(self->log.pg, "SELECT", NULL, err))
        return true;
    if (err->kind == BS_ERR_CONNECTION)
        bs_error_prefix(err, "the capture's connection was lost");
    return false;
}

bool bs_control_begin(bs_capture *capture, bs_error *err)
{
    enum { SNAPSHOT, GAPS };
    bs_trigger *self = capture->rows;
    bs_log_reader *log = &self->log;
    const int64_t wait_ms = (int64_t)bs_min((size_t)capture->spec->max_wait_ms + 1, INT32_MAX);

    log->pg = bs_pg_connect_beside(bs_source_primary(capture->source), capture->waiter, err);
    if (!log->pg || !begin_transaction(capture, log->pg, err)
        || !ask_for_lock(log->sql, log->pg, wait_ms, err))
        return false;
    for (const int64_t end_ms = bs_clock_ms() + wait_ms;
         bs_pg_is_busy(log->pg) && bs_clock_ms() < end_ms;)
        if (!bs_capture_wait(capture, err) || !bs_pg_poll(&log->pg, 1, 0, err))
            return false;
    if (!bs_pg_finish(log->pg, bs_pg_timeout_ms(log->pg), err))
        return bs_pg_lock_was_denied(log->pg) && blame_holder(capture, log, err);
    self->renewed_ms = bs_clock_ms();
    self->heartbeat = (bs_keepalive){.run = beat, .owner = capture, .connection = log->pg};
    bs_keepalive_add(capture->waiter, &self->heartbeat);
    log->gaps = bs_pg_int(log->pg, 0, GAPS);
    bs_buffer_printf(&log->snapshot, "%s", bs_pg_text(log->pg, 0, SNAPSHOT));
    return bs_buffer_ok(&log->snapshot, err);
}

static bool await_next_in_line(const bs_capture *capture, bs_pg *holder, const char *pid,
                               bs_error *err)
{
    const int64_t deadline_ms = bs_clock_ms() + PASS_MS;

    while (bs_pg_run(holder, bs_sql_next_in_line, BS_VALUES("pid", pid), err)) {
        if (bs_pg_bool(holder, 0, 0))
            return true;
        if (bs_clock_ms() > deadline_ms)
            return bs_fail(err, BS_ERR_FAILED, "give each filter a trigger of its own",
                           "another worker waits for the trigger");
        if (!bs_wait_sleep(capture->waiter, POLL_MS, err))
            return false;
    }
    return false;
}

/* PostgreSQL grants a lock to the first in its queue as it releases it, so it is never free. */
static bool pass_lock(const bs_capture *capture, const bs_trigger_sql *sql, bs_pg *from, bs_pg *to,
                      bs_error *err)
{
    bs_number_text pid;

    return begin_transaction(capture, to, err) && bs_pg_backend_pid(to, &pid, err)
           && ask_for_lock(sql, to, PASS_MS, err)
           && await_next_in_line(capture, from, pid.text, err)
           && bs_pg_run(from, "ROLLBACK", NULL, err)
           && bs_pg_finish(to, bs_pg_timeout_ms(to) + PASS_MS, err);
}

/* CREATE INDEX CONCURRENTLY, on any table, waits for the end of every transaction that it has seen
 * holding a snapshot, as ours does during each read. */
bool bs_control_renew(bs_capture *capture, bs_error *err)
{
    bs_trigger *self = capture->rows;
    const bs_log_reader *log = &self->log;
    bs_pg *other = bs_source_primary(capture->source);

    if (bs_clock_ms() - self->renewed_ms < RENEW_EVERY_MS)
        return true;
    self->renewed_ms = bs_clock_ms();

    const bool ok = pass_lock(capture, log->sql, log->pg, other, err)
                    && pass_lock(capture, log->sql, other, log->pg, err);

    bs_pg_rollback(other);
    return ok;
}

/* A transaction's entries cannot be deleted before it has ended. */
static bool empty_log(const bs_log_reader *log, bs_waiter *waiter, bs_error *err)
{
    bs_writers loggers = {
        .pg = log->pg, .lock_key = log->sql->fence_key.text, .timeout_ms = LAST_WRITERS_MS};

    return bs_writers_await(&loggers, waiter, err)
           && bs_pg_run_slow(log->pg, 9 * bs_pg_timeout_ms(log->pg), bs_sql_log_empty,
                             BS_VALUES(BS_TRIGGER_VALUES(log->sql)), err)
           && (!loggers.open[0]
               || bs_fail(err, BS_ERR_TIMEOUT, "", "%s is still open", loggers.open));
}

void bs_control_end(bs_capture *capture)
{
    bs_trigger *self = capture->rows;
    bs_log_reader *log = &self->log;
    bs_context cleanup = bs_context_for_cleanup(capture->waiter->context, CLEAN_UP_MS);
    bs_waiter waiter = {.context = &cleanup};
    bs_error err;

    if (!log->pg)
        return;
    bs_keepalive_remove(capture->waiter, &self->heartbeat);
    bs_pg_set_waiter(log->pg, &waiter);
    bs_pg_rollback(log->pg);
    if (!bs_pg_is_idle(log->pg)) {
        bs_pg_close(log->pg);
        log->pg = bs_pg_connect_beside(bs_source_primary(capture->source), &waiter, &err);
    }
    if (!log->pg || !empty_log(log, &waiter, &err))
        bs_context_log(capture->waiter->context, BS_WARNING,
                       "members may stay in the trigger's log until the next rebuild: %s",
                       err.cause);
    bs_pg_close(log->pg);
    log->pg = NULL;
}
