#include "capture/trigger/fence.h"

#include <stdio.h>

#include "base/clock.h"
#include "capture/writers.h"
#include "embedded/sql.h"

/* In tenths of max_pause from the start: when we stop waiting for the fence, when we start nothing
 * more behind it, and when Redis refuses the work. At ten, PostgreSQL takes the fence down. */
enum { LOCK_BY = 5, START_BY = 6, WORK_BY = 8, DOWN_BY = 10 };

enum { LOOK_EVERY_MS = 1, MOST_HELD_BYTES = 8 << 20 };

typedef struct {
    bs_log_reader *log;
    int64_t max_pause_ms;
    int64_t started_us;
    bs_buffer sql;
} fence;

static int64_t left_ms(const fence *self, int64_t tenths)
{
    return self->max_pause_ms * tenths / 10 - (bs_clock_us() - self->started_us) / 1000;
}

static bool rest(void *context, bs_error *err)
{
    const bs_capture *capture = context;

    return bs_wait_sleep(capture->setup.waiter, LOOK_EVERY_MS, err);
}

static bool await_holders(bs_capture *capture, bs_log_reader *log, int64_t ms, bool *gone,
                          bs_error *err)
{
    bs_writers holders = {.pg = log->pg,
                          .lock_key = log->sql->fence_key.text,
                          .patience_ms = ms,
                          .meanwhile = ms > 0 ? rest : NULL,
                          .context = capture};

    if (!bs_writers_await(&holders, err))
        return false;
    *gone = holders.open[0] == '\0';
    if (!*gone)
        (void)snprintf(capture->blocker, sizeof capture->blocker, "%s stays open", holders.open);
    return true;
}

bool bs_fence_look(bs_capture *capture, bs_log_reader *log, bool *calm, bs_error *err)
{
    return await_holders(capture, log, capture->setup.spec->max_pause_ms * LOCK_BY / 10, calm, err);
}

static bool fill(fence *self, const char *template, bs_error *err)
{
    bs_buffer_clear(&self->sql);
    bs_pg_fill(self->log->pg, template,
               BS_VALUES("fence_key", self->log->sql->fence_key.text, "wait_ms",
                         bs_number(self->max_pause_ms * LOCK_BY / 10).text, "left_ms",
                         bs_number(left_ms(self, DOWN_BY)).text),
               &self->sql);
    return bs_buffer_ok(&self->sql, err);
}

/* Reads before it passes anything on, since a read that time cuts short will be repeated. */
static bool raise_and_read(fence *self, bs_error *err)
{
    bs_log_reader *log = self->log;
    bool ok = fill(self, bs_sql_fence_raise, err) && bs_log_open(log, self->sql.data, true, err);

    while (ok && !log->complete && !log->too_wide && left_ms(self, START_BY) > 0
           && log->changes.records.size < MOST_HELD_BYTES)
        ok = fill(self, bs_sql_fence_limit, err) && bs_log_fetch(log, self->sql.data, err);
    return (ok || bs_pg_lock_was_denied(log->pg) || bs_pg_failed_with(log->pg, "57014"))
           && bs_log_is_whole(log, err);
}

static bool work_in_time(fence *self, const bs_capture_sink *sink, const bs_fenced_work *work,
                         bool *done, bs_error *err)
{
    bs_changes *changes = &self->log->changes;

    while (bs_changes_remain(changes) && left_ms(self, START_BY) > 0)
        if (!bs_changes_pass_some(changes, sink, err))
            return false;
    if (left_ms(self, START_BY) <= 0 || work->run(work->context, done, err))
        return true;
    /* The work may still be on its way to Redis, and must not land once the fence is down. */
    if (err->kind != BS_ERR_FAILED)
        bs_sleep_ms(left_ms(self, WORK_BY) + 1);
    return false;
}

bool bs_fence_try(bs_capture *capture, bs_log_reader *log, const bs_capture_sink *sink,
                  const bs_fenced_work *work, bool *done, bs_error *err)
{
    fence self = {.log = log, .max_pause_ms = capture->setup.spec->max_pause_ms};

    /* Redis's clock starts first, so its deadline passes before PostgreSQL's. */
    if (!work->limit(work->context, self.max_pause_ms * WORK_BY / 10, err))
        return false;
    self.started_us = bs_clock_us();

    bool ok = raise_and_read(&self, err);
    const bool denied = bs_pg_lock_was_denied(log->pg);
    bool gone;

    (void)snprintf(capture->blocker, sizeof capture->blocker, "%s",
                   denied ? "write transactions outlast the wait for the fence"
                          : "the last changes take too long to apply");
    bs_buffer_free(&self.sql);
    if (!ok || (log->complete && !work_in_time(&self, sink, work, done, err))) {
        bs_pg_rollback(log->pg);
        return false;
    }
    ok = bs_log_close(log, err);

    const double pause_ms = (double)(bs_clock_us() - self.started_us) / 1000;
    if (pause_ms > capture->pause_ms)
        capture->pause_ms = pause_ms;
    return ok && bs_changes_pass_all(&log->changes, sink, err)
           && (!denied || await_holders(capture, log, 0, &gone, err));
}
