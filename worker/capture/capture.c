#include "capture/method.h"

#include <stdlib.h>

#include "base/clock.h"
#include "capture/writers.h"

enum { POLL_MS = 2, FIRST_BACKOFF_MS = 5, LONGEST_BACKOFF_MS = 2000, PAUSES_PER_BACKOFF = 8 };

static const bs_capture_method BY_NOTHING = {0};

static const bs_capture_method *const METHODS[] = {
    [BS_CAPTURE_NONE] = &BY_NOTHING,
    [BS_CAPTURE_JOURNAL] = &bs_capture_by_journal,
    [BS_CAPTURE_TRIGGER] = &bs_capture_by_trigger,
    [BS_CAPTURE_COLUMN] = &bs_capture_by_column,
};

bs_source_options bs_capture_source_options(const bs_capture_spec *spec)
{
    return (bs_source_options){.captured = spec->kind != BS_CAPTURE_NONE};
}

bs_capture *bs_capture_new(const bs_capture_setup *setup, bs_error *err)
{
    bs_capture *capture = bs_alloc(1, sizeof *capture, err);

    if (capture)
        *capture = (bs_capture){.setup = *setup,
                                .method = METHODS[setup->spec->kind],
                                .pg = bs_source_primary(setup->source),
                                .blocker = "members are added faster than they can be applied"};
    return capture;
}

void bs_capture_free(bs_capture *capture)
{
    if (capture && capture->state) {
        capture->method->end(capture);
    }
    free(capture);
}

bool bs_capture_check(bs_capture *capture, bs_error *err)
{
    return !capture->method->check || capture->method->check(capture, err);
}

bool bs_capture_begin(bs_capture *capture, bs_error *err)
{
    /* A worker that was killed leaves its record behind. */
    return !capture->method->begin
           || (capture->method->begin(capture, err) && bs_capture_tidy(capture, err));
}

bool bs_capture_drain(bs_capture *capture, const bs_capture_sink *sink, bs_error *err)
{
    bool behind = false;

    do {
        if (!bs_wait_tick(capture->setup.waiter, NULL, err)
            || (capture->method->drain && !capture->method->drain(capture, sink, &behind, err)))
            return false;
    } while (behind);
    return true;
}

bool bs_capture_try_fence(bs_capture *capture, const bs_capture_sink *sink,
                          const bs_fenced_work *work, bool *done, bs_error *err)
{
    *done = false;
    if (capture->method->fence)
        return capture->method->fence(capture, sink, work, done, err);
    return bs_capture_drain(capture, sink, err) && work->run(work->context, done, err);
}

bool bs_capture_fence(bs_capture *capture, const bs_capture_sink *sink, const bs_fenced_work *work,
                      bs_error *err)
{
    const int64_t started_ms = bs_clock_ms();
    /* A short try finds a moment less often, and costs the writers less. */
    const int64_t longest_ms = (int64_t)bs_min(
        PAUSES_PER_BACKOFF * (size_t)capture->setup.spec->max_pause_ms, LONGEST_BACKOFF_MS);
    bool done;

    for (unsigned tries = 0; bs_capture_try_fence(capture, sink, work, &done, err); tries++) {
        const int64_t waited_ms = bs_clock_ms() - started_ms;

        if (done)
            return true;
        if (waited_ms > capture->setup.spec->max_wait_ms)
            return bs_fail(err, BS_ERR_TIMEOUT,
                           "shorten the write transactions, or raise `max_pause` or `max_wait`",
                           "found no moment to swap in %.1f s: %s", (double)waited_ms / 1000,
                           capture->blocker);
        bs_context_log(capture->setup.waiter->context, BS_DEBUG, "no swap yet: %s",
                       capture->blocker);
        if (!bs_wait_sleep(capture->setup.waiter,
                           bs_backoff_ms(tries, FIRST_BACKOFF_MS, longest_ms), err))
            return false;
    }
    return false;
}

typedef struct {
    bs_capture *capture;
    const bs_capture_sink *sink;
} vigil;

static bool keep_up(void *context, bs_error *err)
{
    const vigil *self = context;

    return (!self->sink || bs_capture_drain(self->capture, self->sink, err))
           && bs_wait_sleep(self->capture->setup.waiter, POLL_MS, err);
}

bool bs_capture_await_writers(bs_capture *capture, const char *lock_key,
                              const bs_capture_sink *sink, bs_error *err)
{
    bs_writers writers = {.pg = capture->pg,
                          .lock_key = lock_key,
                          .patience_ms = capture->setup.spec->max_wait_ms,
                          .meanwhile = keep_up,
                          .context = &(vigil){capture, sink}};

    return bs_writers_await(&writers, err)
           && (!writers.open[0] || bs_writers_blame(writers.open, writers.patience_ms, err));
}

bool bs_capture_needs_settling(const bs_capture *capture)
{
    return capture->method->sweep != NULL;
}

/* An add that went to the old filter has its INSERT within `grace`, and its COMMIT when that
 * transaction ends. A subscriber gets the row later still. */
static bool await_late_rows(bs_capture *capture, const bs_capture_sink *sink, bs_error *err)
{
    const int64_t grace_ends_ms = bs_clock_ms() + capture->setup.spec->grace_ms;

    while (bs_clock_ms() < grace_ends_ms)
        if (!keep_up(&(vigil){capture, sink}, err))
            return false;
    return bs_capture_await_writers(capture, NULL, sink, err)
           && bs_source_await_publishers(capture->setup.source, keep_up, &(vigil){capture, sink},
                                         err);
}

bool bs_capture_settle(bs_capture *capture, const bs_capture_sink *sink, bs_error *err)
{
    if (!bs_capture_needs_settling(capture))
        return true;
    capture->settling = true;

    const bool ok = await_late_rows(capture, sink, err);
    capture->settling = false;
    return ok && bs_capture_sweep(capture, sink, err);
}

bool bs_capture_sweep(bs_capture *capture, const bs_capture_sink *sink, bs_error *err)
{
    return capture->method->sweep(capture, sink, err);
}

bool bs_capture_tidy(bs_capture *capture, bs_error *err)
{
    return !capture->method->tidy || capture->method->tidy(capture, err);
}

bool bs_capture_renew(bs_capture *capture, bs_error *err)
{
    return !capture->method->renew || capture->method->renew(capture, err);
}

double bs_capture_pause_ms(const bs_capture *capture)
{
    return capture->pause_ms;
}

bs_journal *bs_capture_journal(const bs_capture *capture)
{
    return capture->method == &bs_capture_by_journal ? capture->state : NULL;
}
