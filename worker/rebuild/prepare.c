/* Before the scan: decide the new filter's layout, and ask the guards that need no rows. */
#include "rebuild/run.h"
#include "rebuild/sizing.h"

static bool estimate_rows(bs_run *run, bs_error *err)
{
    const bs_state *state = &run->survey.state;

    run->expected = (uint64_t)state->rows;
    if (state->generation > 0 && state->settings == bs_settings_digest(run->spec))
        return true;
    return !bs_sizing_needs_rows(run->spec, &run->survey.live.shape)
           || bs_source_estimate(run->source, &run->expected, err);
}

/* The first build decides the number of shards, and only then can their keys be looked at. */
static bool claim_shards(bs_run *run, bs_error *err)
{
    const uint32_t shards = run->layout.shape.shards;

    return (!run->lease || bs_lease_widen(run->lease, shards, err))
           && (shards == run->survey.nodes.shards
               || bs_survey_read(run->redis, run->spec, shards, &run->survey, err));
}

bool bs_run_plan(bs_run *run, bs_error *err)
{
    const bs_live *live = &run->survey.live;
    bs_error refusal;

    return estimate_rows(run, err)
           && bs_sizing_plan(run->spec, &live->shape, run->expected, &run->layout, err)
           && claim_shards(run, err)
           && bs_run_heed(run, BS_GUARD_OVERWRITE,
                          bs_guard_overwrite(live, run->spec->format, &refusal), &refusal, err);
}
