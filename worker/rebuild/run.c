#include "rebuild/run.h"

#include <stdlib.h>

#include "base/clock.h"

enum { SETTLE_AFTER_STOP_MS = 3000, CLEAN_UP_MS = 1500 };

bool bs_run_is_stopping(const bs_run *run)
{
    return bs_context_is_stopping(&run->context);
}

static bool may_wait_for_redis(void *context, bs_error *err)
{
    return bs_context_check_stop(context, CLEAN_UP_MS, err);
}

/* Giving up on settling would lose members, so it gets all that its own waits can take. */
void bs_run_set_unsettled(bs_run *run, bool unsettled)
{
    const bs_spec *spec = run->spec;

    run->unsettled = unsettled;
    run->context.stop_delay_ms = unsettled ? SETTLE_AFTER_STOP_MS : 0;
    run->context.overtime_ms =
        unsettled ? spec->capture.grace_ms + spec->capture.max_wait_ms + spec->timeout_ms : 0;
}

static bool renew(void *owner, bs_error *err)
{
    const bs_run *run = owner;

    return !run->lease || bs_lease_renew(run->lease, err);
}

bs_run *bs_run_new(const bs_spec *spec, const bs_rebuild_options *options, bs_error *err)
{
    bs_run *run = bs_alloc(1, sizeof *run, err);

    if (!run)
        return NULL;
    run->spec = spec;
    run->options = options;
    run->context = (bs_context){.observer = options->observer,
                                .stop = options->stop,
                                .timeout_ms = spec->timeout_ms,
                                .started_ms = bs_clock_ms(),
                                .phase.name = "lease"};
    run->waiter = (bs_waiter){.context = &run->context};
    run->renewal = (bs_keepalive){.run = renew, .owner = run};
    bs_keepalive_add(&run->waiter, &run->renewal);
    run->report.live_error_rate = -1;
    run->started_ms = bs_clock_wall_ms();
    run->redis = bs_redis_new(&spec->redis, err);
    if (!run->redis) {
        free(run);
        return NULL;
    }
    bs_redis_set_interrupt(run->redis, (bs_redis_interrupt){may_wait_for_redis, &run->context});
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

bool bs_run_enter(bs_run *run, const char *phase, bs_error *err)
{
    const bool uploads = strcmp(phase, "upload") == 0;

    bs_context_enter(
        &run->context,
        (bs_phase){phase, 0, uploads || strcmp(phase, "scan") == 0 ? run->expected : 0, uploads});
    /* A swap that has happened is recorded, even if the time is up. */
    return strcmp(phase, "record") == 0 || bs_wait_tick(&run->waiter, NULL, err);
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
        bs_context_log(&run->context, BS_INFO, "going ahead, as guard %s is lifted: %s",
                       bs_guard_names[guard], refusal->cause);
        return true;
    }
    if (run->report.refusals == 0)
        run->report.error = *refusal;
    run->report.refusals |= 1U << guard;
    *err = *refusal;
    return run->options->dry_run;
}
