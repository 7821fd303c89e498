/* From a whole shadow to a live filter that lacks no member. */
#include "rebuild/run.h"

bool bs_run_catch_up(bs_run *run, bs_error *err)
{
    const bs_capture_sink sink = bs_run_sink(run);

    return bs_run_enter(run, BS_PHASE_CATCH_UP, err) && bs_capture_drain(run->capture, &sink, err);
}

static bool limit_swap(void *context, int64_t ms, bs_error *err)
{
    bs_run *run = context;

    return bs_stage_set_deadline(run->stage, ms, err);
}

static bool swap(void *context, bs_error *err)
{
    bs_run *run = context;

    return bs_stage_swap(run->stage, bs_capture_journal(run->capture), err);
}

bool bs_run_swap(bs_run *run, bs_error *err)
{
    const bs_capture_sink sink = bs_run_sink(run);
    const bs_fenced_work work = {.limit = limit_swap, .run = swap, .context = run};

    if (!bs_run_enter(run, BS_PHASE_SWAP, err))
        return false;
    while (bs_stage_swapped_shards(run->stage) < run->layout.shape.shards)
        if (!bs_capture_fence(run->capture, &sink, &work, err))
            return false;
    return true;
}

bool bs_run_settle(bs_run *run, bs_error *err)
{
    return bs_run_enter(run, BS_PHASE_SETTLE, err);
}
