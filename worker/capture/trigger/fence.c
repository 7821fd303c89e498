/* The trigger's fence is an advisory lock. Each writer holds it in shared mode until its
 * transaction ends, so while we hold it exclusively, no write is under way. */
#include <inttypes.h>
#include <math.h>

#include "capture/trigger/control.h"
#include "capture/writers.h"
#include "embedded/sql.h"

/* In tenths of max_pause from the start: when we stop waiting for the fence, when we start nothing
 * more behind it, and when Redis refuses the work. At ten, PostgreSQL takes the fence down. */
enum { LOCK_BY = 5, START_BY = 6, WORK_BY = 8, DOWN_BY = 10 };

enum { MOST_HELD_BYTES = 8 << 20 };
/* For a diagnosis: how long holders are watched, and the round trips that a pause must allow. */
enum { WATCH_MS = 1000, ROUND_TRIPS = 10, TIMINGS = 3 };

#define OUTLASTED "write transactions outlast the wait for the fence"

static int64_t left_ms(const bs_capture *capture, int64_t tenths)
{
    const bs_trigger *self = capture->rows;

    return capture->spec->max_pause_ms * tenths / 10 - (bs_clock_us() - self->raised_us) / 1000;
}

/* Waits for the transactions that would stand in the fence's way. */
static bool await_holders(const bs_capture *capture, int64_t ms, bs_writers *holders, bs_error *err)
{
    const bs_trigger *self = capture->rows;

    *holders =
        (bs_writers){.pg = self->log.pg, .lock_key = self->sql.fence_key.text, .timeout_ms = ms};
    return bs_writers_await(holders, capture->waiter, err);
}

/* Fetches from the log behind the fence. The first fetch also takes the lock, and each later one is
 * limited to the time that is left. Running out of time is no failure: it leaves `fetched`
 * false. */
static bool fetch(bs_capture *capture, bool first, bool *fetched, bs_error *err)
{
    bs_trigger *self = capture->rows;
    bs_log_reader *log = &self->log;
    BS_SCOPED(bs_buffer) sql = {0};

    bs_pg_fill(log->pg, first ? bs_sql_fence_raise : bs_sql_fence_limit,
               BS_VALUES("fence_key", self->sql.fence_key.text, "wait_ms",
                         bs_number(capture->spec->max_pause_ms * LOCK_BY / 10).text, "left_ms",
                         bs_number(left_ms(capture, DOWN_BY)).text),
               &sql);
    *fetched =
        bs_buffer_ok(&sql, err)
        && (first ? bs_log_open(log, sql.data, true, err) : bs_log_fetch(log, sql.data, err));

    /* Past `max_pause`, PostgreSQL frees the writers by ending the session that holds the fence. */
    const bool out_of_time =
        !*fetched
        && (bs_pg_lock_was_denied(log->pg) || bs_pg_failed_with(log->pg, "57014")
            || (err->kind == BS_ERR_CONNECTION && left_ms(capture, DOWN_BY) <= 0));
    return (*fetched || out_of_time) && bs_log_is_whole(log, err);
}

/* Sets the deadline in Redis. Also measures one round trip to PostgreSQL plus one to Redis. */
static bool set_deadline(const bs_capture *capture, double *trip_ms, bs_error *err)
{
    const bs_trigger *self = capture->rows;
    const int64_t started_us = bs_clock_us();
    const bool ok = bs_pg_run(self->log.pg, "SELECT", NULL, err)
                    && capture->sink.set_deadline(capture->sink.owner,
                                                  capture->spec->max_pause_ms * WORK_BY / 10, err);

    *trip_ms = (double)(bs_clock_us() - started_us) / 1000;
    return ok;
}

static bool raise_fence(bs_capture *capture, bool *up, bs_error *err)
{
    bs_trigger *self = capture->rows;
    const int64_t max_pause_ms = capture->spec->max_pause_ms;
    bs_writers holders;
    double trip_ms;

    /* Redis's clock starts first, so its deadline passes before PostgreSQL's. */
    if (!await_holders(capture, max_pause_ms * LOCK_BY / 10, &holders, err)
        || !bs_capture_drain(capture, err) || !set_deadline(capture, &trip_ms, err))
        return false;
    /* Raising it now would only stall the writers. */
    if (holders.open[0] || 10 * trip_ms > (double)(max_pause_ms * START_BY)) {
        bs_capture_set_blocker(capture,
                               holders.open[0] ? OUTLASTED : "the servers answer too slowly");
        return true;
    }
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
    if (log->complete && !bs_control_confirm(capture, err))
        return false;
    *in_time = self->working = log->complete && left_ms(capture, START_BY) > 0;
    return true;
}

static bool lower_fence(bs_capture *capture, bool ok, bs_error *err)
{
    bs_trigger *self = capture->rows;
    bs_log_reader *log = &self->log;
    const bool denied = bs_pg_lock_was_denied(log->pg);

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

    bs_capture_set_blocker(capture, denied ? OUTLASTED : "the last changes take too long to apply");
    return ok && bs_changes_pass_all(&log->changes, &capture->sink, err);
}

static bool diagnose(bs_capture *capture, bs_error *err)
{
    const int64_t started_ms = bs_clock_ms();
    const int64_t max_pause_ms = capture->spec->max_pause_ms;
    bs_writers holders;
    double trip_ms = INFINITY, timed_ms;

    if (!await_holders(capture, WATCH_MS, &holders, err))
        return false;

    const int64_t lasted_ms = bs_clock_ms() - started_ms;
    for (int i = 0; i < TIMINGS; i++) {
        if (!set_deadline(capture, &timed_ms, err))
            return false;
        trip_ms = fmin(trip_ms, timed_ms);
    }
    if (holders.open[0] && holders.count == 1)
        bs_capture_set_blocker(capture, "%s stays open", holders.open);
    else if (trip_ms * ROUND_TRIPS > (double)max_pause_ms)
        bs_capture_set_blocker(
            capture,
            "a round trip to PostgreSQL and Redis takes %.0f ms, and a pause of %" PRId64
            " ms must hold several",
            trip_ms, max_pause_ms);
    else if (holders.count > 0)
        bs_capture_set_blocker(
            capture,
            "write transactions overlap: %" PRId64 " were open at once, for %s%" PRId64
            " ms more, and the fence waits only %" PRId64 " ms",
            holders.count, holders.open[0] ? "over " : "", lasted_ms, max_pause_ms * LOCK_BY / 10);
    return true;
}

const bs_fence bs_trigger_fence = {
    .raise = raise_fence,
    .read = read_last_changes,
    .lower = lower_fence,
    .diagnose = diagnose,
};
