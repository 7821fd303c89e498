/* The trigger's fence: an advisory lock that each writer shares, and that we take alone. */
#include <math.h>
#include <stdio.h>

#include "capture/trigger/state.h"
#include "capture/writers.h"
#include "embedded/sql.h"

/* In tenths of max_pause from the start: when we stop waiting for the fence, when we start nothing
 * more behind it, and when Redis refuses the work. At ten, PostgreSQL takes the fence down. */
enum { LOCK_BY = 5, START_BY = 6, WORK_BY = 8, DOWN_BY = 10 };

enum { MOST_HELD_BYTES = 8 << 20 };

static int64_t left_ms(const bs_capture *capture, int64_t tenths)
{
    const bs_trigger *self = capture->rows;

    return capture->spec->max_pause_ms * tenths / 10 - (bs_clock_us() - self->raised_us) / 1000;
}

/* Waits for the transactions that would stand in the fence's way, and names one that stays. */
static bool await_holders(bs_capture *capture, int64_t ms, bool *gone, bs_error *err)
{
    const bs_trigger *self = capture->rows;
    bs_writers holders = {
        .pg = self->log.pg, .lock_key = self->sql.fence_key.text, .timeout_ms = ms};

    if (!bs_writers_await(&holders, capture->waiter, err))
        return false;
    *gone = holders.open[0] == '\0';
    if (!*gone)
        (void)snprintf(capture->blocker, sizeof capture->blocker, "%s stays open", holders.open);
    return true;
}

/* Takes the lock with the log's first fetch, or keeps to the time with a further one. Running out
 * of time is no failure: it leaves `fetched` false. */
static bool fetch(bs_capture *capture, bool first, bool *fetched, bs_error *err)
{
    bs_trigger *self = capture->rows;
    bs_log_reader *log = &self->log;
    bs_buffer sql = {0};

    bs_pg_fill(log->pg, first ? bs_sql_fence_raise : bs_sql_fence_limit,
               BS_VALUES("fence_key", self->sql.fence_key.text, "wait_ms",
                         bs_number(capture->spec->max_pause_ms * LOCK_BY / 10).text, "left_ms",
                         bs_number(left_ms(capture, DOWN_BY)).text),
               &sql);
    *fetched =
        bs_buffer_ok(&sql, err)
        && (first ? bs_log_open(log, sql.data, true, err) : bs_log_fetch(log, sql.data, err));
    bs_buffer_free(&sql);
    return (*fetched || bs_pg_lock_was_denied(log->pg) || bs_pg_failed_with(log->pg, "57014"))
           && bs_log_is_whole(log, err);
}

static bool raise_fence(bs_capture *capture, bool *up, bs_error *err)
{
    bs_trigger *self = capture->rows;
    const int64_t max_pause_ms = capture->spec->max_pause_ms;
    bool calm;

    if (!await_holders(capture, max_pause_ms * LOCK_BY / 10, &calm, err)
        || !bs_capture_drain(capture, err))
        return false;
    /* Raising it now would only stall the writers. */
    if (!calm)
        return true;
    /* Redis's clock starts first, so its deadline passes before PostgreSQL's. */
    if (!capture->sink.set_deadline(capture->sink.owner, max_pause_ms * WORK_BY / 10, err))
        return false;
    self->raised_us = bs_clock_us();
    self->working = false;
    capture->fenced_ms = self->raised_us / 1000;
    return fetch(capture, true, up, err);
}

/* Reads all before it passes anything on, since a read that time cuts short will be repeated. */
static bool read_last_changes(bs_capture *capture, bool *in_time, bs_error *err)
{
    bs_trigger *self = capture->rows;
    bs_log_reader *log = &self->log;
    bool fetched = true;

    while (fetched && !log->complete && !log->too_wide && left_ms(capture, START_BY) > 0
           && log->changes.records.size < MOST_HELD_BYTES)
        if (!fetch(capture, false, &fetched, err))
            return false;
    while (log->complete && bs_changes_remain(&log->changes) && left_ms(capture, START_BY) > 0)
        if (!bs_changes_pass_some(&log->changes, &capture->sink, err))
            return false;
    *in_time = self->working = log->complete && left_ms(capture, START_BY) > 0;
    return true;
}

static bool lower_fence(bs_capture *capture, bool ok, bs_error *err)
{
    bs_trigger *self = capture->rows;
    bs_log_reader *log = &self->log;
    const bool denied = bs_pg_lock_was_denied(log->pg);
    bool gone;

    if (self->raised_us == 0)
        return ok;
    /* The work may still be on its way to Redis, and must not land once the fence is down. */
    if (!ok && self->working && err->kind != BS_ERR_FAILED)
        bs_sleep_ms(left_ms(capture, WORK_BY) + 1);
    if (ok)
        ok = bs_log_close(log, err);
    else
        bs_pg_rollback(log->pg);
    capture->pause_ms = fmax(capture->pause_ms, (double)(bs_clock_us() - self->raised_us) / 1000);
    self->raised_us = 0;

    (void)snprintf(capture->blocker, sizeof capture->blocker, "%s",
                   denied ? "write transactions outlast the wait for the fence"
                          : "the last changes take too long to apply");
    return ok && bs_changes_pass_all(&log->changes, &capture->sink, err)
           && (!denied || await_holders(capture, 0, &gone, err));
}

const bs_fence bs_trigger_fence = {
    .commands = (const bs_command_probe[]){{.words = {"TIME"}}, {.words = {NULL}}},
    .raise = raise_fence,
    .read = read_last_changes,
    .lower = lower_fence,
};
