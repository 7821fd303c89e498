/* Trigger capture: a row trigger logs changed members for as long as we hold an advisory lock. */
#include <stdlib.h>

#include "base/clock.h"
#include "capture/trigger/check.h"
#include "capture/trigger/control.h"
#include "capture/trigger/fence.h"

enum { LONGEST_SILENCE_MS = 1000, BEATS_PER_STALL = 5, FEW_CHANGES = 200, RENEW_EVERY_MS = 5000 };

typedef struct {
    bs_trigger_sql sql;
    bs_log_reader log;
    int64_t renewed_ms;
    bs_keepalive heartbeat;
    bool read; /* at least once */
} trigger;

static bool check(bs_capture *capture, bs_error *err)
{
    const bs_capture_setup *setup = &capture->setup;
    const bs_selection *selection = bs_source_selection(setup->source);
    bs_pg *pg = bs_source_primary(setup->source);
    trigger *self = capture->state = bs_alloc(1, sizeof *self, err);
    bs_trigger_source source = {0};

    if (!self)
        return false;
    self->log = (bs_log_reader){.sql = &self->sql};

    bool ok = bs_trigger_sql_make(&self->sql, pg, selection, setup->name, setup->removals, err)
              && bs_selection_begin(selection, pg, false, 0, err)
              && bs_trigger_check_source(&self->sql, pg, &source, err)
              && bs_trigger_check_installed(&self->sql, pg, &source, &self->log.identity, err);
    bs_pg_rollback(pg);
    bs_trigger_source_free(&source);
    return ok;
}

/* Keeps our own idle timeout, and any pooler's, from ending the control transaction. */
static bool beat(void *owner, bs_error *err)
{
    const bs_capture *capture = owner;
    const trigger *self = capture->state;
    const size_t silence_ms =
        bs_min((size_t)capture->setup.stall_ms / BEATS_PER_STALL, LONGEST_SILENCE_MS);

    if (bs_pg_idle_ms(self->log.pg) <= (int64_t)silence_ms
        || bs_pg_run(self->log.pg, "SELECT", NULL, err))
        return true;
    if (err->kind == BS_ERR_CONNECTION)
        bs_error_prefix(err, "the capture's connection was lost");
    return false;
}

static bool begin(bs_capture *capture, bs_error *err)
{
    trigger *self = capture->state;

    if (!bs_control_begin(capture, &self->log, err))
        return false;
    self->heartbeat = (bs_keepalive){.run = beat, .owner = capture, .connection = self->log.pg};
    bs_keepalive_add(capture->setup.waiter, &self->heartbeat);
    self->renewed_ms = bs_clock_ms();
    capture->pg = self->log.pg;

    /* A transaction that logged for an earlier capture does not hold our lock. If it is prepared,
     * it outlives a crash or a failover, which its rows in the log do not. */
    return bs_capture_await_writers(capture, self->sql.fence_key.text, NULL, err);
}

static bool read_log(bs_capture *capture, const bs_capture_sink *sink, bool verify, bs_error *err)
{
    trigger *self = capture->state;
    bs_log_reader *log = &self->log;
    const char *scanned = bs_source_snapshot(capture->setup.source);

    /* To count changes, start from the scan's own snapshot: none is then both scanned and read.
     * Otherwise read them all, since the scan's now() is older than its snapshot, and may have left
     * out a row that the snapshot sees. */
    if (capture->setup.removals && !self->read && scanned[0]) {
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

/* CREATE INDEX CONCURRENTLY, on any table, waits for the end of every transaction that it has seen
 * holding a snapshot, as ours does during each read. */
static bool renew(bs_capture *capture, bs_error *err)
{
    trigger *self = capture->state;

    if (bs_clock_ms() - self->renewed_ms < RENEW_EVERY_MS)
        return true;
    self->renewed_ms = bs_clock_ms();
    return bs_control_renew(capture, &self->log, err);
}

static void end(bs_capture *capture)
{
    trigger *self = capture->state;

    bs_keepalive_remove(capture->setup.waiter, &self->heartbeat);
    bs_control_end(capture, &self->log);
    bs_log_free(&self->log);
    bs_trigger_sql_free(&self->sql);
    free(self);
}

const bs_capture_method bs_capture_by_trigger = {
    .check = check,
    .begin = begin,
    .drain = drain,
    .fence = fence,
    .sweep = sweep,
    .tidy = tidy,
    .renew = renew,
    .end = end,
};
