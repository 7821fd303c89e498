#include "capture/capture.h"

#include <stdlib.h>

#include "capture/writers.h"
#include "store/shadow.h"

enum { POLL_MS = 2, FIRST_BACKOFF_MS = 5, LONGEST_BACKOFF_MS = 2000, PAUSES_PER_BACKOFF = 8 };

bs_capture *bs_capture_open(const bs_capture_spec *spec, bs_source *source, bs_waiter *waiter,
                            bs_error *err)
{
    bs_capture *capture = bs_alloc(1, sizeof *capture, err);

    if (!capture)
        return NULL;
    *capture = (bs_capture){.spec = spec,
                            .source = source,
                            .waiter = waiter,
                            .pg = bs_source_primary(source),
                            .blocker = "members are added faster than they can be applied"};
    if (!spec->kind->rows || spec->kind->rows->check(capture, err))
        return capture;
    bs_capture_close(capture);
    return NULL;
}

void bs_capture_close(bs_capture *capture)
{
    if (capture && capture->rows)
        capture->spec->kind->rows->end(capture);
    if (capture && capture->adds)
        capture->spec->kind->adds->end(capture);
    free(capture);
}

bool bs_capture_begin(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err)
{
    const bs_capture_kind *kind = capture->spec->kind;

    return (!kind->adds || kind->adds->begin(capture, lease, overwrite, err))
           && (!kind->rows || kind->rows->begin(capture, err));
}

void bs_capture_attach(bs_capture *capture, bs_capture_sink sink, const char *snapshot)
{
    capture->sink = sink;
    if (snapshot)
        capture->spec->kind->rows->stream->start_after(capture, snapshot);
}

bool bs_capture_drain(bs_capture *capture, bs_error *err)
{
    const bs_capture_kind *kind = capture->spec->kind;
    bool adds_behind = false, rows_behind = false;

    do {
        if (!bs_wait_tick(capture->waiter, NULL, err)
            || (kind->adds && !kind->adds->drain(capture, &adds_behind, err))
            || (kind->rows && !kind->rows->drain(capture, &rows_behind, err)))
            return false;
    } while (adds_behind || rows_behind);
    return true;
}

bool bs_capture_try_fence(bs_capture *capture, bs_fenced_work *work, void *owner, bool *done,
                          bs_error *err)
{
    const bs_row_capture *rows = capture->spec->kind->rows;
    const bs_fence *fence = rows ? rows->fence : NULL;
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

bool bs_capture_fence(bs_capture *capture, bs_fenced_work *work, void *owner, bs_error *err)
{
    const int64_t started_ms = bs_clock_ms();
    /* A short try finds a moment less often, and costs the writers less. */
    const int64_t longest_ms = (int64_t)bs_min(
        PAUSES_PER_BACKOFF * (size_t)capture->spec->max_pause_ms, LONGEST_BACKOFF_MS);
    bool done;

    for (unsigned tries = 0; bs_capture_try_fence(capture, work, owner, &done, err); tries++) {
        const int64_t waited_ms = bs_clock_ms() - started_ms;

        if (done)
            return true;
        if (waited_ms > capture->spec->max_wait_ms)
            return bs_fail(err, BS_ERR_TIMEOUT,
                           "shorten the write transactions, or raise `max_pause` or `max_wait`",
                           "found no moment to swap in %.1f s: %s", (double)waited_ms / 1000,
                           capture->blocker);
        bs_context_log(capture->waiter->context, BS_DEBUG, "no swap yet: %s", capture->blocker);
        if (!bs_wait_sleep(capture->waiter, bs_backoff_ms(tries, FIRST_BACKOFF_MS, longest_ms),
                           err))
            return false;
    }
    return false;
}

bool bs_capture_swap(bs_capture *capture, bs_shadow *shadow, bs_error *err)
{
    const bs_add_capture *adds = capture->spec->kind->adds;

    return adds ? adds->swap(capture, shadow, err) : bs_shadow_swap(shadow, NULL, NULL, err);
}

static bool keep_up(void *owner, bs_error *err)
{
    bs_capture *capture = owner;

    if (capture->sink.owner && !bs_capture_drain(capture, err))
        return false;
    return bs_wait_sleep(capture->waiter, POLL_MS, err);
}

bool bs_capture_await_writers(bs_capture *capture, const char *lock_key, bs_error *err)
{
    bs_writers writers = {.pg = capture->pg,
                          .lock_key = lock_key,
                          .timeout_ms = capture->spec->max_wait_ms,
                          .meanwhile = keep_up,
                          .owner = capture};

    if (!bs_writers_await(&writers, capture->waiter, err))
        return false;
    return !writers.open[0] || bs_writers_blame(writers.open, writers.timeout_ms, err);
}

bool bs_capture_needs_settling(const bs_capture *capture)
{
    return capture->spec->kind->rows != NULL;
}

/* An add that went to the old filter has its INSERT within `grace`, and its COMMIT when that
 * transaction ends. A subscriber gets the row later still. */
static bool await_late_rows(bs_capture *capture, bs_error *err)
{
    const int64_t grace_ends_ms = bs_clock_ms() + capture->spec->grace_ms;

    while (bs_clock_ms() < grace_ends_ms)
        if (!keep_up(capture, err))
            return false;
    return bs_capture_await_writers(capture, NULL, err)
           && bs_source_await_publishers(capture->source, keep_up, capture, err);
}

bool bs_capture_settle(bs_capture *capture, bs_error *err)
{
    if (!bs_capture_needs_settling(capture))
        return true;
    capture->settling = true;

    const bool ok = await_late_rows(capture, err);
    capture->settling = false;
    return ok && capture->spec->kind->rows->drain_to_now(capture, err);
}
