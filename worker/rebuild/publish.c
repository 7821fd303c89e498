/* From a filter in local memory to the live one. */
#include "rebuild/run.h"

enum { BATCH = 1024 };

/* Whatever is in the image is in the shadow too, so only members with a new bit are sent. */
static bool take_hashes(void *context, const bs_hash *hashes, size_t count, bs_error *err)
{
    bs_run *run = context;
    bs_hash missing[BATCH];
    bool found[BATCH];

    for (size_t done = 0; done < count; done += BATCH) {
        const size_t taken = bs_min(count - done, BATCH);
        size_t new_members = 0;

        bs_image_test(run->image, hashes + done, taken, found);
        for (size_t i = 0; i < taken; i++)
            if (!found[i])
                missing[new_members++] = hashes[done + i];
        bs_image_add(run->image, missing, new_members);
        run->report.caught_up += new_members;
        if (run->stage && !bs_stage_add(run->stage, missing, new_members, err))
            return false;
    }
    return true;
}

static bs_capture_sink sink_of(bs_run *run)
{
    return (bs_capture_sink){.hashes = take_hashes, .context = run};
}

bool bs_run_upload(bs_run *run, bs_error *err)
{
    const bs_capture_sink sink = sink_of(run);
    const bs_pace pace = {.lease = run->lease,
                          .watch = &run->watch,
                          .nodes = &run->survey.nodes,
                          .rate = run->spec->upload_rate};

    /* What arrived during the scan costs far less to add here than in Redis. */
    run->expected = run->report.bytes;
    if (!bs_run_enter(run, BS_PHASE_UPLOAD, err) || !bs_capture_drain(run->capture, &sink, err))
        return false;
    run->stage = bs_stage_new(&run->layout, &pace, err);
    return run->stage && bs_stage_upload(run->stage, run->image, err);
}

bool bs_run_catch_up(bs_run *run, bs_error *err)
{
    const bs_capture_sink sink = sink_of(run);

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
    const bs_capture_sink sink = sink_of(run);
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
