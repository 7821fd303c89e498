/* Gets the filter into its shadow, and captured members into both. */
#include "rebuild/run.h"

/* Whatever is in the image is in the shadow too, so only members with a new bit are sent. */
static bool take_hashes(void *context, const bs_hash *hashes, size_t count, bs_error *err)
{
    bs_run *run = context;
    bs_hash missing[BS_HASH_BATCH];
    bool found[BS_HASH_BATCH];

    for (size_t done = 0; done < count; done += BS_HASH_BATCH) {
        const size_t taken = bs_min(count - done, BS_HASH_BATCH);
        size_t new_members = 0;

        bs_image_test(run->image, hashes + done, taken, found);
        for (size_t i = 0; i < taken; i++)
            if (!found[i])
                missing[new_members++] = hashes[done + i];
        bs_image_add(run->image, missing, new_members);
        run->report.caught_up += new_members;
        if (run->stage && !bs_shadow_add(run->stage, missing, new_members, err))
            return false;
    }
    return true;
}

static bool count_and_take(void *context, const bs_hash *hashes, size_t count, bs_error *err)
{
    const bs_run *run = context;

    if (run->ledger)
        bs_counting_filter_add(run->ledger, hashes, count, NULL);
    return take_hashes(context, hashes, count, err);
}

static bool take_members(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_run *run = context;

    /* The image cannot vouch for a BF.* filter that takes adds: they may go to a new sub-filter. */
    if (run->layout.format->storage == BS_STORAGE_MODULE && run->stage) {
        run->report.caught_up += count;
        return bs_shadow_insert(run->stage, members, count, err);
    }
    return bs_layout_hash(&run->layout, members, count, (bs_hash_sink){count_and_take, run}, err);
}

static bool take_removed(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    const bs_run *run = context;

    return !run->ledger || bs_counting_filter_remove(run->ledger, members, count, err);
}

bs_capture_sink bs_run_sink(bs_run *run)
{
    return (bs_capture_sink){
        .members = take_members, .removed = take_removed, .hashes = take_hashes, .context = run};
}

bool bs_run_new_stage(bs_run *run, bs_error *err)
{
    const bs_pace pace = {.lease = run->lease,
                          .waiter = &run->waiter,
                          .nodes = &run->survey.nodes,
                          .rate = run->spec->upload_rate};

    bs_shadow_free(run->stage);
    run->stage = bs_shadow_new(&run->layout, &run->survey.live, &pace, err);
    return run->stage != NULL;
}

bool bs_run_upload(bs_run *run, bs_error *err)
{
    const bs_capture_sink sink = bs_run_sink(run);
    const bs_report *report = &run->report;

    /* What arrived during the scan costs far less to add here than in Redis. */
    run->expected = report->bytes;
    if (!bs_run_enter(run, "upload", err) || !bs_capture_drain(run->capture, &sink, err))
        return false;
    return run->feeds
           || (bs_run_new_stage(run, err)
               && bs_shadow_upload(run->stage, run->image, report->rows + report->caught_up, err));
}
