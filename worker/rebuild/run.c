#include "rebuild/run.h"

#include <stdlib.h>

#include "base/clock.h"

enum { PROGRESS_EVERY_MS = 100, SETTLE_AFTER_STOP_MS = 3000, CLEAN_UP_MS = 1500 };

const char *const bs_phase_names[] = {"lease",    "capture", "scan",   "guards", "upload",
                                      "catch_up", "swap",    "settle", "record", NULL};

static void show_progress(bs_run *run, uint64_t done)
{
    const bs_observer *observer = &run->options->observer;
    const bool counts = run->phase == BS_PHASE_SCAN || run->phase == BS_PHASE_UPLOAD;

    run->progress_shown_ms = bs_clock_ms();
    if (observer->progress)
        observer->progress(observer->context, run->phase, done, counts ? run->expected : 0);
}

static uint64_t work_done(const bs_run *run)
{
    if (run->phase == BS_PHASE_UPLOAD && run->stage)
        return bs_shadow_uploaded(run->stage);
    return run->phase == BS_PHASE_SCAN ? run->report.rows : 0;
}

bool bs_run_is_stopping(const bs_run *run)
{
    return run->options->stop && atomic_load(run->options->stop);
}

/* Fails once a request to stop is `patience_ms` old. */
static bool may_go_on(bs_run *run, int64_t patience_ms, bs_error *err)
{
    if (!bs_run_is_stopping(run))
        return true;
    if (run->stopped_ms == 0)
        run->stopped_ms = bs_clock_ms();
    return bs_clock_ms() - run->stopped_ms < patience_ms
           || bs_fail(err, BS_ERR_CANCELLED, "run again", "stopped during the %s phase",
                      bs_phase_names[run->phase]);
}

static bool tick_in_redis(void *context, bs_error *err)
{
    bs_run *run = context;

    return may_go_on(run, (run->unsettled ? SETTLE_AFTER_STOP_MS : 0) + CLEAN_UP_MS, err);
}

/* Giving up on settling would lose members, so it gets all that its own waits can take. */
static int64_t overtime_ms(const bs_run *run)
{
    const bs_spec *spec = run->spec;

    return run->unsettled ? spec->capture.grace_ms + spec->capture.max_wait_ms + spec->timeout_ms
                          : 0;
}

static bool tick(void *context, bs_error *err)
{
    bs_run *run = context;
    const int64_t now = bs_clock_ms();

    if (!may_go_on(run, run->unsettled ? SETTLE_AFTER_STOP_MS : 0, err))
        return false;
    if (now - run->deadline_ms > overtime_ms(run))
        return bs_fail(err, BS_ERR_TIMEOUT, "raise `timeout`, or find what holds that phase up",
                       "timed out after %g s, in the %s phase",
                       (double)run->spec->timeout_ms / 1000, bs_phase_names[run->phase]);
    if (now - run->progress_shown_ms >= PROGRESS_EVERY_MS && work_done(run) > 0)
        show_progress(run, work_done(run));
    return (!run->lease || bs_lease_renew(run->lease, err))
           && (!run->capture || bs_capture_tick(run->capture, err));
}

static void log_message(void *context, bs_level level, const char *message)
{
    const bs_observer *observer = &((bs_run *)context)->options->observer;

    if (observer->log)
        observer->log(observer->context, level, message);
}

bs_run *bs_run_new(const bs_spec *spec, const bs_rebuild_options *options, bs_error *err)
{
    bs_run *run = bs_alloc(1, sizeof *run, err);

    if (!run)
        return NULL;
    run->spec = spec;
    run->options = options;
    run->watch = (bs_watch){.tick = tick, .log = log_message, .context = run};
    run->report.live_error_rate = -1;
    run->started_ms = bs_clock_wall_ms();
    run->deadline_ms = bs_clock_ms() + spec->timeout_ms;
    run->redis = bs_redis_new(&spec->redis, err);
    if (!run->redis) {
        free(run);
        return NULL;
    }
    run->redis_watch = (bs_watch){.tick = tick_in_redis, .context = run};
    bs_redis_watch(run->redis, &run->redis_watch);
    return run;
}

void bs_run_free(bs_run *run)
{
    if (!run)
        return;
    bs_capture_free(run->capture);
    run->capture = NULL;
    bs_source_close(run->source);
    bs_shadow_free(run->stage);
    bs_image_free(run->image);
    bs_counting_filter_free(run->ledger);
    bs_lease_release(run->lease);
    bs_redis_free(run->redis);
    free(run);
}

bool bs_run_enter(bs_run *run, bs_phase phase, bs_error *err)
{
    run->phase = phase;
    show_progress(run, 0);
    /* A swap that has happened is recorded, even if the time is up. */
    return phase == BS_PHASE_RECORD || tick(run, err);
}

bool bs_run_follows(const bs_run *run)
{
    return run->options->follow && run->spec->follow_ms > 0;
}

bool bs_run_allows(const bs_run *run, bs_guard guard)
{
    return (run->spec->allow | run->options->allow) & 1U << guard;
}

bool bs_run_heed(bs_run *run, bs_guard guard, bool passed, const bs_error *refusal, bs_error *err)
{
    if (passed)
        return true;
    if (bs_run_allows(run, guard)) {
        bs_watch_log(&run->watch, BS_INFO, "going ahead, as guard %s is lifted: %s",
                     bs_guard_names[guard], refusal->cause);
        return true;
    }
    if (run->report.refusals == 0)
        run->report.error = *refusal;
    run->report.refusals |= 1U << guard;
    *err = *refusal;
    return run->options->dry_run;
}
