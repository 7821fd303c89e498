#include "inspect/preflight.h"

#include "rebuild/run.h"

static uint64_t expected_bytes(const bs_run *run)
{
    const bs_layout *layout = &run->layout;

    /* Only a scan finds the highest id. */
    return layout->format->exact ? run->survey.live.bytes
                                 : bs_layout_shard_bytes(layout) * layout->shape.shards;
}

bool bs_preflight(const bs_spec *spec, bs_waiter *waiter, bs_error *err)
{
    const bs_rebuild_options options = {
        .dry_run = true, .observer = waiter ? waiter->context->observer : (bs_observer){0}};
    bs_run *run = bs_run_new(spec, &options, err);
    bool ok = run && bs_survey_read(run->redis, spec, 1, &run->survey, err)
              && bs_run_open_source(run, err) && bs_run_plan(run, err)
              && bs_run_check_memory(run, expected_bytes(run), err);

    if (run && run->report.refusals != 0) {
        *err = run->report.error;
        ok = false;
    }
    bs_run_free(run);
    return ok;
}
