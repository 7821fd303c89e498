#include "capture/capture.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "capture/writers.h"
#include "store/shadow.h"

enum { POLL_MS = 2, FIRST_BACKOFF_MS = 5, LONGEST_BACKOFF_MS = 2000, PAUSES_PER_BACKOFF = 8 };
/* A transaction that has only read may be a report, or a session that someone left open. */
enum { READERS_MS = 10000, MOMENT_MS = 200 };

bs_capture *bs_capture_open(const bs_capture_spec *spec, bs_source *source, bs_waiter *waiter,
                            bs_error *err)
{
    bs_capture *capture = bs_alloc(1, sizeof *capture, err);

    if (!capture)
        return NULL;
    *capture = (bs_capture){.spec = spec,
                            .source = source,
                            .waiter = waiter,
                            .pg = source ? bs_source_primary(source) : NULL,
                            .blocker = "members are added faster than they can be applied"};
    if (!spec->kind->rows || spec->kind->rows->check(capture, err))
        return capture;
    bs_capture_close(capture);
    return NULL;
}

void bs_capture_close(bs_capture *capture)
{
    if (!capture)
        return;
    if (capture->rows)
        capture->spec->kind->rows->end(capture);
    if (capture->adds)
        bs_capture_spec_adds(capture->spec)->end(capture);
    bs_buffer_free(&capture->began);
    bs_buffer_free(&capture->read);
    free(capture);
}

bool bs_capture_begin(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err)
{
    const bs_add_capture *adds = bs_capture_spec_adds(capture->spec);
    const bs_row_capture *rows = capture->spec->kind->rows;

    capture->lease = lease;
    return (!adds || adds->begin(capture, lease, overwrite, err))
           && (!rows || !rows->begin || rows->begin(capture, err))
           && (!capture->source || bs_source_take_mark(capture->source, &capture->began, err));
}

void bs_capture_attach(bs_capture *capture, bs_capture_sink sink, const char *snapshot)
{
    capture->sink = sink;
    capture->streaming = snapshot != NULL;
    if (snapshot)
        capture->spec->kind->rows->stream->start_after(capture, snapshot);
}

bool bs_capture_drain(bs_capture *capture, bs_error *err)
{
    const bs_add_capture *adds = bs_capture_spec_adds(capture->spec);
    const bs_row_capture *rows = capture->spec->kind->rows;
    bool adds_behind = false, rows_behind = false;

    do {
        if (!bs_wait_tick(capture->waiter, NULL, err)
            || (adds && adds->drain && !adds->drain(capture, &adds_behind, err))
            || (rows && !rows->drain(capture, &rows_behind, err)))
            return false;
    } while (adds_behind || rows_behind);
    return true;
}

static const bs_fence *fence_of(const bs_capture *capture)
{
    const bs_add_capture *adds = bs_capture_spec_adds(capture->spec);

    return adds ? adds->fence : bs_capture_spec_fence(capture->spec);
}

static bool try_behind(bs_capture *capture, const bs_fence *fence, bs_fenced_work *work,
                       void *owner, bool *done, bs_error *err)
{
    const bs_row_capture *rows = capture->spec->kind->rows;
    bool up = false, in_time = false;

    *done = false;
    if (!fence)
        return (!rows || rows->drain_to_now(capture, err)) && bs_capture_drain(capture, err)
               && work(owner, done, err);

    bool ok = fence->raise(capture, &up, err);
    if (ok && up)
        ok = fence->read(capture, &in_time, err);
    if (ok && in_time)
        ok = work(owner, done, err);
    return fence->lower(capture, ok, err);
}

bool bs_capture_try_fence(bs_capture *capture, bs_fenced_work *work, void *owner, bool *done,
                          bs_error *err)
{
    return try_behind(capture, fence_of(capture), work, owner, done, err);
}

void bs_capture_set_blocker(bs_capture *capture, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    (void)vsnprintf(capture->blocker, sizeof capture->blocker, format, args);
    va_end(args);
}

bool bs_capture_diagnose(bs_capture *capture, bs_error *err)
{
    const bs_fence *fence = fence_of(capture);

    return !fence || fence->diagnose(capture, err);
}

static bool give_up(bs_capture *capture, int64_t waited_ms, bs_error *err)
{
    const bool may_go_unfenced = bs_capture_spec_fence(capture->spec) && !capture->spec->removals;

    return bs_capture_diagnose(capture, err)
           && bs_fail(err, BS_ERR_TIMEOUT,
                      may_go_unfenced ? "shorten the write transactions, or raise `max_pause` or "
                                        "`max_wait`; to hold no writer, set `monitor: true`, or "
                                        "`max_pause: 0s`, which heals members just after the swap"
                                      : "shorten the write transactions, or raise `max_pause` or "
                                        "`max_wait`",
                      "found no moment to swap in %.1f s: %s", (double)waited_ms / 1000,
                      capture->blocker);
}

static bool run_while_waiting(const bs_capture *capture, bs_error *err)
{
    return !capture->while_waiting || capture->while_waiting(capture->waiting_owner, err);
}

bool bs_capture_fence(bs_capture *capture, bool lost, bs_fenced_work *work, void *owner,
                      bs_error *err)
{
    const int64_t started_ms = bs_clock_ms();
    const bs_fence *fence = lost ? NULL : fence_of(capture);
    const int64_t pause_ms = fence ? capture->spec->max_pause_ms : BS_USUAL_PAUSE_MS;
    /* A short try finds a moment less often, and costs the writers less. */
    const int64_t longest_ms =
        (int64_t)bs_min(PAUSES_PER_BACKOFF * (size_t)pause_ms, LONGEST_BACKOFF_MS);
    bool done;

    for (unsigned tries = 0; try_behind(capture, fence, work, owner, &done, err); tries++) {
        const int64_t waited_ms = bs_clock_ms() - started_ms;

        if (done)
            return true;
        if (waited_ms > capture->spec->max_wait_ms)
            return give_up(capture, waited_ms, err);
        bs_context_log(capture->waiter->context, BS_DEBUG, "no swap yet: %s", capture->blocker);
        if (!bs_wait_sleep(capture->waiter, bs_backoff_ms(tries, FIRST_BACKOFF_MS, longest_ms), err)
            || !run_while_waiting(capture, err))
            return false;
    }
    return false;
}

bool bs_capture_swap(bs_capture *capture, bs_error *err)
{
    const bs_add_capture *adds = bs_capture_spec_adds(capture->spec);

    return adds ? adds->swap(capture, err) : bs_shadow_swap(capture->shadow, NULL, NULL, err);
}

bool bs_capture_wait(bs_capture *capture, bs_error *err)
{
    if (capture->sink.owner && !bs_capture_drain(capture, err))
        return false;
    /* From the first try at the swap on, a monitor may be open during the wait, and other work
     * would prolong that. */
    return bs_wait_sleep(capture->waiter, POLL_MS, err)
           && (capture->shadow || run_while_waiting(capture, err));
}

static bool wait_one_step(void *capture, bs_error *err)
{
    return bs_capture_wait(capture, err);
}

static bs_writers watch_transactions(bs_capture *capture, int64_t timeout_ms)
{
    return (bs_writers){.pg = capture->pg,
                        .source = capture->source,
                        .timeout_ms = bs_sooner(capture->spec->max_wait_ms, timeout_ms),
                        .meanwhile = wait_one_step,
                        .owner = capture};
}

bool bs_capture_await_writers(bs_capture *capture, const char *lock_key, bs_error *err)
{
    bs_writers writers = watch_transactions(capture, INT64_MAX);

    writers.lock_key = lock_key;
    if (!bs_writers_await(&writers, capture->waiter, err))
        return false;
    return !writers.open[0] || bs_writers_blame(writers.open, writers.timeout_ms, err);
}

/* Waits for the transactions that have not written yet. An ORM often reads, adds the member to the
 * filter, and only then writes its row. */
static bool await_readers(bs_capture *capture, bs_error *err)
{
    bs_writers readers = watch_transactions(capture, READERS_MS);
    BS_SCOPED(bs_buffer) idle = {0};
    const bool ok = bs_state_read_list(capture->lease->store, BS_STATE_IDLE, &idle, err);
    const bool had_any = idle.size > 0;

    return ok && bs_readers_await(&readers, &idle, capture->waiter, err)
           && ((!had_any && idle.size == 0)
               || bs_state_write_list(capture->lease, BS_STATE_IDLE, bs_buffer_text(&idle), err));
}

static bool wait_until(bs_capture *capture, int64_t end_ms, bs_error *err)
{
    while (bs_clock_ms() < end_ms)
        if (!bs_capture_wait(capture, err))
            return false;
    return true;
}

/* Waits for the rows of all adds made before `grace` began. The transaction of such a row has begun
 * by the end of `grace`, so it is enough to wait for those that are open then. */
static bool await_rows(bs_capture *capture, int64_t grace_ends_ms, bs_error *err)
{
    return wait_until(capture, grace_ends_ms, err) && await_readers(capture, err)
           && bs_capture_await_writers(capture, NULL, err);
}

void bs_capture_leave_to_scan(bs_capture *capture)
{
    capture->scan_from_ms = bs_clock_ms() + capture->spec->grace_ms;
}

bool bs_capture_prepare_scan(bs_capture *capture, bs_error *err)
{
    const int64_t from_ms = capture->scan_from_ms;

    capture->scan_from_ms = 0;
    capture->pg = bs_source_primary(capture->source); /* a parked rebuild has reconnected */
    return from_ms == 0 || await_rows(capture, from_ms, err);
}

bool bs_capture_needs_settling(const bs_capture *capture)
{
    return capture->spec->kind->rows != NULL;
}

bool bs_capture_catch_up(bs_capture *capture, bool lost, bs_error *err)
{
    /* A fence that holds writers waits for those that matter. */
    const bool fenced = bs_capture_spec_fence(capture->spec) != NULL;

    if (bs_capture_needs_settling(capture) && !lost
        && !(await_readers(capture, err)
             && (fenced || bs_capture_await_writers(capture, NULL, err))))
        return false;
    return bs_capture_drain(capture, err);
}

static bool take_reread(void *owner, const bs_bytes *members, size_t count, bs_error *err)
{
    const bs_capture *capture = owner;

    return capture->sink.add(capture->sink.owner, members, count, err)
           && bs_wait_tick(capture->waiter, NULL, err);
}

bool bs_capture_reread(bs_capture *capture, bs_error *err)
{
    const char *since = bs_buffer_text(capture->read.size > 0 ? &capture->read : &capture->began);
    const bs_member_sink sink = {.take = take_reread, .context = capture};
    bs_buffer now = {0};
    bool ok = bs_source_take_mark(capture->source, &now, err);

    if (ok
        && !(capture->spec->kind->rows->sees_writes
             && bs_source_compare(since, now.data, false).by_writes))
        ok = bs_source_reread(capture->source, since, now.data, sink, err);
    bs_buffer_free(&capture->read);
    capture->read = now;
    return ok;
}

/* Emits the members of the rows that have been committed. A follower counts each member and must
 * not get one twice, so for a change stream the source is not read again. */
static bool read_rows(bs_capture *capture, bs_error *err)
{
    const bs_row_capture *rows = capture->spec->kind->rows;

    return (!rows->sees_writes || rows->drain_to_now(capture, err))
           && (capture->streaming || bs_capture_reread(capture, err));
}

bool bs_capture_read_rows_promptly(bs_capture *capture, int64_t *left_ms, bs_error *err)
{
    const int64_t grace_ends_ms = bs_clock_ms() + capture->spec->grace_ms;
    const int64_t end_ms = grace_ends_ms + READERS_MS;

    *left_ms = READERS_MS;
    if (!capture->spec->kind->rows)
        return true;
    if (!wait_until(capture, grace_ends_ms, err) || !await_readers(capture, err))
        return false;

    /* If a reader has used up the time, short writers still get a moment. */
    bs_writers writers = watch_transactions(capture, bs_later(end_ms - bs_clock_ms(), MOMENT_MS));
    if (!bs_writers_await(&writers, capture->waiter, err))
        return false;
    *left_ms = writers.open[0] ? -1 : bs_later(end_ms - bs_clock_ms(), 0);
    if (writers.open[0])
        bs_capture_set_blocker(capture, "%s stays open", writers.open);
    return writers.open[0] || read_rows(capture, err);
}

bool bs_capture_settle(bs_capture *capture, bs_error *err)
{
    if (!bs_capture_needs_settling(capture))
        return true;
    capture->settling = true;

    /* A subscriber gets its rows later still. */
    const bool ok = await_rows(capture, bs_clock_ms() + capture->spec->grace_ms, err)
                    && bs_source_await_publishers(capture->source, wait_one_step, capture, err);
    capture->settling = false;
    return ok && read_rows(capture, err);
}
