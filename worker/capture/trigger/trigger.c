/* Trigger capture: a row trigger logs changed members for as long as a worker asks it to. */
#include <stdlib.h>

#include "capture/trigger/check.h"
#include "capture/trigger/control.h"

enum { FEW_CHANGES = 200 };

static bool check(bs_capture *capture, bs_error *err)
{
    const bs_capture_spec *spec = capture->spec;
    const bs_selection *selection = bs_source_selection(capture->source);
    bs_pg *pg = capture->pg;
    bs_trigger *self = capture->rows = bs_alloc(1, sizeof *self, err);
    BS_SCOPED(bs_trigger_source) source = {0};

    if (!self)
        return false;
    if (spec->removals && selection->is_table && !selection->lockable)
        return bs_fail(err, BS_ERR_FAILED, "grant SELECT on the table, not only on its columns",
                       "`follow` must lock the table to know exactly what the scan has seen");
    self->log = (bs_log_reader){.sql = &self->sql, .pg = pg, .stall_ms = spec->stall_ms};

    bool ok = bs_trigger_sql_make(&self->sql, pg, selection, spec->filter, spec->removals, err)
              && bs_selection_begin(selection, pg, false, 0, err)
              && bs_trigger_check_source(&self->sql, pg, &source, err)
              && bs_trigger_check_installed(&self->sql, pg, &source, &self->log.identity, err);
    bs_pg_rollback(pg);
    return ok;
}

static bool prune(bs_capture *capture, bs_error *err)
{
    bs_trigger *self = capture->rows;

    return bs_log_prune(&self->log, err);
}

static bool begin(bs_capture *capture, bs_error *err)
{
    const bs_trigger *self = capture->rows;

    /* A transaction that found the switch off, or logged for an earlier capture, holds the fence's
     * lock. If it is prepared, it outlives a crash or a failover, which its rows in the log do not.
     * And a worker that was killed leaves its log behind. */
    return bs_control_begin(capture, err)
           && bs_capture_await_writers(capture, self->sql.fence_key.text, err)
           && prune(capture, err);
}

/* This is correct only if `where` is immutable. The scan's now() is older than its snapshot, so a
 * condition on the time may have left out a row that the snapshot sees. */
static void start_after(bs_capture *capture, const char *snapshot)
{
    bs_trigger *self = capture->rows;

    bs_buffer_clear(&self->log.snapshot);
    bs_buffer_printf(&self->log.snapshot, "%s", snapshot);
}

static bool read_log(bs_capture *capture, bool verify, bs_error *err)
{
    bs_trigger *self = capture->rows;
    bs_log_reader *log = &self->log;
    bool ok = bs_control_check_index_builds(capture, err) && bs_buffer_ok(&log->snapshot, err)
              && bs_log_open(log, "", verify, err);

    while (ok && !log->complete)
        ok = bs_changes_pass_all(&log->changes, &capture->sink, err) && bs_log_fetch(log, "", err);
    if (!ok) {
        bs_pg_rollback(log->pg);
        return false;
    }
    return bs_log_close(log, err) && bs_changes_pass_all(&log->changes, &capture->sink, err)
           && (!verify || bs_control_confirm(capture, err))
           && (capture->settling || bs_log_is_whole(log, err));
}

static bool drain(bs_capture *capture, bool *behind, bs_error *err)
{
    const bs_trigger *self = capture->rows;
    const uint64_t before = self->log.rows;

    if (!read_log(capture, false, err))
        return false;
    /* Once the rounds stop shrinking, more of them gain nothing. */
    *behind = self->log.rows > FEW_CHANGES && (!*behind || self->log.rows < before);
    return true;
}

static bool drain_to_now(bs_capture *capture, bs_error *err)
{
    return read_log(capture, true, err);
}

static void end(bs_capture *capture)
{
    bs_trigger *self = capture->rows;

    bs_control_end(capture);
    bs_log_free(&self->log);
    bs_trigger_sql_free(&self->sql);
    free(self);
}

const bs_row_capture bs_trigger_capture = {
    .needs_install = true,
    .sees_writes = true,
    .check = check,
    .begin = begin,
    .drain = drain,
    .drain_to_now = drain_to_now,
    .fence = &bs_trigger_fence,
    .stream = &(const bs_change_stream){start_after, prune, bs_control_renew},
    .end = end,
};
