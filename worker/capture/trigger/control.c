#include "capture/trigger/control.h"

#include "capture/writers.h"
#include "embedded/sql.h"

enum { LAST_WRITERS_MS = 3000, CLEAN_UP_MS = 8000 };
enum { LONGEST_SILENCE_MS = 1000, BEATS_PER_STALL = 5, RENEW_EVERY_MS = 10000 };
/* The first two bound a try's wait for a second connection of a pool. The third is how often we
 * check whether an index build is waiting for us. */
enum { FIRST_POOL_MS = 100, LONGEST_POOL_MS = 800, CHECK_EVERY_MS = 250 };
/* A writer waits at the fence for twice `max_pause` plus this margin. After that it assumes that
 * the lock is not a worker's, and goes on. */
enum { FENCE_MARGIN_MS = 500 };

static bool begin_transaction(bs_capture *capture, bs_error *err)
{
    bs_trigger *self = capture->rows;

    self->control = bs_pg_connect_beside(capture->pg, capture->waiter, err);
    return self->control
           && bs_selection_begin_unlocked(bs_source_selection(capture->source), self->control,
                                          false, capture->spec->stall_ms, err)
           && bs_pg_run(self->control, bs_sql_mark_worker, NULL, err)
           && bs_pg_backend_pid(self->control, &self->control_pid, err);
}

static void abandon_transaction(bs_trigger *self)
{
    bs_pg_rollback(self->control);
    bs_pg_close(self->control);
    self->control = NULL;
}

/* Behind a pooler, the control transaction occupies one server connection, and all our other work
 * needs a second. If control transactions took the last ones of a pool, their workers would wait
 * for each other. So we abandon ours if no second connection comes free. */
static bool abandon_if_pool_is_full(bs_capture *capture, unsigned tries, bs_error *err)
{
    const int64_t end_ms = bs_clock_ms() + bs_backoff_ms(tries, FIRST_POOL_MS, LONGEST_POOL_MS);
    bs_pg *pg = capture->pg;

    if (!bs_pg_send(pg, "SELECT", NULL, err))
        return false;
    while (bs_pg_is_busy(pg) && bs_clock_ms() < end_ms)
        if (!bs_pg_poll(&pg, 1, BS_TICK_MS, err))
            return false;
    if (bs_pg_is_busy(pg))
        abandon_transaction(capture->rows);
    return bs_pg_finish(pg, bs_pg_timeout_ms(pg), err);
}

static bool blocks_index_build(const bs_capture *capture, bool *awaited, bs_error *err)
{
    const bs_trigger *self = capture->rows;
    const bool ok =
        bs_pg_run(capture->pg, bs_sql_blocked_by_us,
                  BS_VALUES("pids", self->control_pid.text, "locktype", "virtualxid"), err);

    *awaited = ok && bs_pg_rows(capture->pg) > 0;
    return ok;
}

static bool blame_holder(const bs_capture *capture, bs_error *err)
{
    const bs_trigger *self = capture->rows;
    bs_writers holders = {.pg = capture->pg, .lock_key = self->sql.capture_key.text};

    if (!bs_writers_await(&holders, NULL, err))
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

/* The statement that waits for the lock does have a snapshot. If an index build has seen that, the
 * transaction is given up, which costs nothing so early. */
static bool take_lock(bs_capture *capture, int64_t end_ms, bs_error *err)
{
    bs_trigger *self = capture->rows;
    const int64_t wait_ms = bs_sooner(bs_later(end_ms - bs_clock_ms(), 0) + 1, INT32_MAX);
    int64_t check_ms = bs_clock_ms() + CHECK_EVERY_MS;
    bool awaited = false;

    if (!bs_pg_send(self->control, bs_sql_log_begin,
                    BS_VALUES(BS_TRIGGER_VALUES(&self->sql), "wait_ms", bs_number(wait_ms).text),
                    err))
        return false;
    while (!awaited && bs_pg_is_busy(self->control) && bs_clock_ms() < end_ms) {
        if (!bs_capture_wait(capture, err) || !bs_pg_poll(&self->control, 1, 0, err))
            return false;
        if (bs_clock_ms() < check_ms)
            continue;
        if (!blocks_index_build(capture, &awaited, err))
            return false;
        check_ms = bs_clock_ms() + CHECK_EVERY_MS;
    }
    if (!awaited && !bs_pg_finish(self->control, bs_pg_timeout_ms(self->control), err))
        return bs_pg_lock_was_denied(self->control) && blame_holder(capture, err);
    if (!awaited && !blocks_index_build(capture, &awaited, err))
        return false;
    if (awaited)
        abandon_transaction(self);
    return true;
}

static bool set_switch(bs_capture *capture, bs_error *err)
{
    const bs_capture_spec *spec = capture->spec;
    bs_trigger *self = capture->rows;
    const bool ok =
        bs_pg_run(capture->pg, bs_sql_log_switch,
                  BS_VALUES(BS_TRIGGER_VALUES(&self->sql), "lasts_ms",
                            bs_number(spec->longest_ms + RENEW_EVERY_MS).text, "fence_ms",
                            bs_number(2 * spec->max_pause_ms + FENCE_MARGIN_MS).text),
                  err);

    bs_pg_rollback(capture->pg);
    self->switched_ms = bs_clock_ms();
    return ok;
}

bool bs_control_confirm(bs_capture *capture, bs_error *err)
{
    const bs_trigger *self = capture->rows;

    if (bs_pg_run(self->control, "SET LOCAL lock_timeout = 0", NULL, err))
        return true;
    if (err->kind == BS_ERR_CONNECTION)
        bs_error_prefix(err, "the capture's connection was lost");
    return false;
}

/* Keeps our own idle timeout, and any pooler's, from ending the transaction. */
static bool beat(void *owner, bs_error *err)
{
    bs_capture *capture = owner;
    const bs_trigger *self = capture->rows;
    const int64_t silence_ms =
        bs_sooner(capture->spec->stall_ms / BEATS_PER_STALL, LONGEST_SILENCE_MS);

    return bs_pg_idle_ms(self->control) <= silence_ms || bs_control_confirm(capture, err);
}

bool bs_control_begin(bs_capture *capture, bs_error *err)
{
    enum { SNAPSHOT, GAPS };
    bs_trigger *self = capture->rows;
    const int64_t end_ms = bs_clock_ms() + capture->spec->max_wait_ms;

    for (unsigned tries = 0; !self->control; tries++) {
        if (tries > 0 && bs_clock_ms() > end_ms)
            return bs_fail(err, BS_ERR_TIMEOUT,
                           "give the worker a pool of two or more, or raise `max_wait`",
                           "the pooler never had two connections free, or index builds kept "
                           "waiting for the capture to begin");
        if ((tries > 0
             && !bs_wait_sleep(capture->waiter,
                               bs_backoff_ms(tries, FIRST_POOL_MS, LONGEST_POOL_MS), err))
            || !begin_transaction(capture, err) || !abandon_if_pool_is_full(capture, tries, err)
            || (self->control && !take_lock(capture, end_ms, err)))
            return false;
    }
    self->check_again_ms = bs_clock_ms() + CHECK_EVERY_MS;
    self->heartbeat = (bs_keepalive){.run = beat, .owner = capture, .connection = self->control};
    bs_keepalive_add(capture->waiter, &self->heartbeat);
    if (!set_switch(capture, err))
        return false;
    self->log.gaps = bs_pg_int(capture->pg, 0, GAPS);
    bs_buffer_printf(&self->log.snapshot, "%s", bs_pg_text(capture->pg, 0, SNAPSHOT));
    return bs_buffer_ok(&self->log.snapshot, err);
}

/* An index build may have seen our snapshot, and begun to wait only after take_lock checked. So we
 * check once more, a moment later. */
bool bs_control_check_index_builds(bs_capture *capture, bs_error *err)
{
    bs_trigger *self = capture->rows;
    bool awaited;

    if (self->check_again_ms == 0 || bs_clock_ms() < self->check_again_ms)
        return true;
    self->check_again_ms = 0;
    return blocks_index_build(capture, &awaited, err)
           && (!awaited
               || bs_fail(err, BS_ERR_FAILED, "run again",
                          "the capture gave way to an index build, which was waiting for it"));
}

bool bs_control_renew(bs_capture *capture, bs_error *err)
{
    const bs_trigger *self = capture->rows;

    return bs_clock_ms() - self->switched_ms < RENEW_EVERY_MS || set_switch(capture, err);
}

/* A transaction's entries cannot be deleted before it has ended. */
static bool empty_log(const bs_trigger_sql *sql, bs_pg *pg, bs_waiter *waiter, bs_error *err)
{
    bs_writers loggers = {.pg = pg, .lock_key = sql->fence_key.text, .timeout_ms = LAST_WRITERS_MS};

    return bs_writers_await(&loggers, waiter, err)
           && bs_pg_run_slow(pg, 9 * bs_pg_timeout_ms(pg), bs_sql_log_empty,
                             BS_VALUES(BS_TRIGGER_VALUES(sql)), err)
           && (!loggers.open[0]
               || bs_fail(err, BS_ERR_TIMEOUT, "", "%s is still open", loggers.open));
}

/* The source's own connection may have been left in the middle of a scan. */
void bs_control_end(bs_capture *capture)
{
    bs_trigger *self = capture->rows;
    bs_context cleanup = bs_context_for_cleanup(capture->waiter->context, CLEAN_UP_MS);
    bs_waiter waiter = {.context = &cleanup};
    bs_error err;

    if (!self->control)
        return;
    bs_keepalive_remove(capture->waiter, &self->heartbeat);
    bs_pg_set_waiter(self->control, &waiter);
    bs_pg_rollback(self->control);
    if (!bs_pg_is_idle(self->control)) {
        bs_pg_close(self->control);
        self->control = bs_pg_connect_beside(capture->pg, &waiter, &err);
    }
    if (!self->control || !empty_log(&self->sql, self->control, &waiter, &err))
        bs_context_log(capture->waiter->context, BS_WARNING,
                       "members may stay in the trigger's log until the next rebuild: %s",
                       err.cause);
    bs_pg_close(self->control);
    self->control = NULL;
}
