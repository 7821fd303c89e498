/* From a whole shadow to a live filter that lacks no member. */
#include "rebuild/run.h"

bool bs_run_catch_up(bs_run *run, bs_error *err)
{
    const bs_capture_sink sink = bs_run_sink(run);

    return bs_run_enter(run, "catch_up", err) && bs_capture_drain(run->capture, &sink, err);
}

static bool limit_swap(void *context, int64_t ms, bs_error *err)
{
    bs_run *run = context;

    return bs_shadow_set_deadline(run->stage, ms, err);
}

static bool swap(void *context, bool *done, bs_error *err)
{
    bs_run *run = context;
    const bool needs_settling = bs_capture_needs_settling(run->capture);

    /* If this fails, it may have happened all the same. */
    bs_run_set_unsettled(run, needs_settling);
    if (!bs_shadow_swap(run->stage, bs_capture_journal(run->capture), err))
        return false;

    const uint32_t swapped = bs_shadow_swapped_shards(run->stage);
    bs_run_set_unsettled(run, needs_settling && swapped > 0);
    *done = swapped == run->layout.shape.shards;
    return true;
}

bool bs_run_swap(bs_run *run, bs_error *err)
{
    const bs_capture_sink sink = bs_run_sink(run);
    const bs_fenced_work work = {.limit = limit_swap, .run = swap, .context = run};
    const bool needs_settling = bs_capture_needs_settling(run->capture);
    bs_state marked = run->survey.state;
    bs_error ignored;

    /* Should we die from here on, the mark makes the next worker repair the filter. */
    marked.unsettled = 1;
    if (!bs_run_enter(run, "swap", err)
        || (needs_settling && !bs_state_write(run->lease, &marked, err)))
        return false;

    const bool ok = bs_capture_fence(run->capture, &sink, &work, err);
    run->report.pause_ms = bs_capture_pause_ms(run->capture);
    if (!ok && needs_settling && !run->unsettled)
        (void)bs_state_write(run->lease, &run->survey.state, &ignored);
    return ok;
}

bool bs_run_settle(bs_run *run, bs_error *err)
{
    const bs_capture_sink sink = bs_run_sink(run);

    if (!bs_run_enter(run, "settle", err) || !bs_capture_settle(run->capture, &sink, err))
        return false;
    bs_run_set_unsettled(run, false);
    return true;
}
