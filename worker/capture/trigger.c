/* Trigger capture: a row trigger logs changed members for as long as we hold an advisory lock. */
#include <stdlib.h>

#include "capture/fence.h"
#include "capture/writers.h"
#include "embedded/sql.h"

enum { LONGEST_SILENCE_MS = 1000, BEATS_PER_STALL = 5, FEW_CHANGES = 200 };

typedef struct {
    bs_trigger_sql sql;
    bs_log_reader log;
    bool logging; /* the lock is ours */
    bool read;    /* at least once */
} trigger;

static bool check(bs_capture *capture, bs_error *err)
{
    const bs_capture_setup *setup = &capture->setup;
    const bs_selection *selection = bs_source_selection(setup->source);
    bs_pg *pg = bs_source_primary(setup->source);
    trigger *self = capture->state = bs_alloc(1, sizeof *self, err);
    bs_buffer role = {0};

    if (!self)
        return false;
    self->log = (bs_log_reader){.sql = &self->sql};

    bool ok = bs_trigger_sql_make(&self->sql, pg, selection, setup->name, setup->removals, err)
              && bs_selection_begin(selection, pg, false, 0, err)
              && bs_trigger_check_source(&self->sql, pg, &role, err)
              && bs_trigger_check_installed(&self->sql, pg, setup->name, &self->log.identity, err);
    bs_pg_rollback(pg);
    bs_buffer_free(&role);
    return ok;
}

static bool blame_holder(const bs_capture *capture, bs_error *err)
{
    const trigger *self = capture->state;
    bs_writers holders = {.pg = self->log.pg, .lock_key = self->sql.capture_key.text};

    return bs_pg_run(self->log.pg, "ROLLBACK TO attempt", NULL, err)
           && bs_writers_await(&holders, err)
           && bs_writers_blame(holders.open[0] ? holders.open : "a transaction",
                               capture->setup.spec->max_wait_ms, err);
}

static bool begin(bs_capture *capture, bs_error *err)
{
    const bs_capture_setup *setup = &capture->setup;
    const int64_t wait_ms = (int64_t)bs_min((size_t)setup->spec->max_wait_ms + 1, INT32_MAX);
    bs_pg *primary = bs_source_primary(setup->source);
    trigger *self = capture->state;
    bs_log_reader *log = &self->log;

    log->pg = capture->pg = bs_pg_connect_beside(primary, setup->watch, err);
    if (!log->pg || !bs_selection_begin(self->sql.selection, log->pg, false, setup->stall_ms, err))
        return false;
    if (!bs_pg_run_slow(log->pg, wait_ms, bs_sql_log_begin,
                        BS_VALUES("wait_ms", bs_number(wait_ms).text, "capture_key",
                                  self->sql.capture_key.text),
                        err))
        return bs_pg_lock_was_denied(log->pg) && blame_holder(capture, err);
    bs_buffer_printf(&log->snapshot, "%s", bs_pg_text(log->pg, 0, 0));
    self->logging = bs_buffer_ok(&log->snapshot, err);

    /* A transaction that logged for an earlier capture does not hold our lock. If it is prepared,
     * it outlives a crash or a failover, which its rows in the log do not. */
    return self->logging && bs_capture_await_writers(capture, self->sql.fence_key.text, NULL, err);
}

/* Keeps our own idle timeout, and any pooler's, from ending the control transaction. */
static bool tick(bs_capture *capture, bs_error *err)
{
    const trigger *self = capture->state;
    const size_t silence_ms =
        bs_min((size_t)capture->setup.stall_ms / BEATS_PER_STALL, LONGEST_SILENCE_MS);

    if (!self || !self->logging || bs_pg_idle_ms(self->log.pg) <= (int64_t)silence_ms
        || bs_pg_run(self->log.pg, "SELECT", NULL, err))
        return true;
    if (err->kind == BS_ERR_CONNECTION)
        bs_error_prefix(err, "the capture's connection was lost");
    return false;
}

static bool read_log(bs_capture *capture, const bs_capture_sink *sink, bool verify, bs_error *err)
{
    trigger *self = capture->state;
    bs_log_reader *log = &self->log;
    const char *scanned = bs_source_snapshot(capture->setup.source);

    /* Starting from the scan's own snapshot, no change is both scanned and read. */
    if (!self->read && scanned[0]) {
        bs_buffer_clear(&log->snapshot);
        bs_buffer_printf(&log->snapshot, "%s", scanned);
    }
    self->read = true;
    if (!bs_buffer_ok(&log->snapshot, err) || !bs_log_open(log, "", verify, err))
        return false;
    while (bs_changes_pass_all(&log->changes, sink, err)) {
        if (log->complete)
            return bs_log_close(log, err) && (capture->settling || bs_log_is_whole(log, err));
        if (!bs_log_fetch(log, "", err))
            return false;
    }
    return false;
}

static bool drain(bs_capture *capture, const bs_capture_sink *sink, bool *behind, bs_error *err)
{
    const trigger *self = capture->state;
    const uint64_t before = self->log.rows;

    if (!read_log(capture, sink, false, err))
        return false;
    /* Once the rounds stop shrinking, more of them gain nothing. */
    *behind = self->log.rows > FEW_CHANGES && (!*behind || self->log.rows < before);
    return true;
}

static bool fence(bs_capture *capture, const bs_capture_sink *sink, const bs_fenced_work *work,
                  bool *done, bs_error *err)
{
    trigger *self = capture->state;
    bool calm;

    return bs_fence_look(capture, &self->log, &calm, err) && bs_capture_drain(capture, sink, err)
           && (!calm || bs_fence_try(capture, &self->log, sink, work, done, err));
}

static bool sweep(bs_capture *capture, const bs_capture_sink *sink, bs_error *err)
{
    return read_log(capture, sink, true, err);
}

static bool tidy(bs_capture *capture, bs_error *err)
{
    trigger *self = capture->state;

    return bs_log_prune(&self->log, bs_source_primary(capture->setup.source), err);
}

static void end(bs_capture *capture)
{
    trigger *self = capture->state;
    bs_error ignored;

    /* The logging ends first: in a full pool, pruning needs the server that it frees. What stays
     * in the log, the next capture prunes. */
    if (self->logging) {
        bs_pg_rollback(self->log.pg);
        if (!bs_pg_is_unanswered(self->log.pg))
            (void)tidy(capture, &ignored);
    }
    bs_log_free(&self->log);
    bs_trigger_sql_free(&self->sql);
    free(self);
}

const bs_capture_method bs_capture_by_trigger = {
    .check = check,
    .begin = begin,
    .tick = tick,
    .drain = drain,
    .fence = fence,
    .sweep = sweep,
    .tidy = tidy,
    .end = end,
};
