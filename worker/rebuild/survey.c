#include "rebuild/survey.h"

#include "base/clock.h"

bool bs_survey_read(bs_redis *redis, const bs_spec *spec, uint32_t shards, bs_survey *survey,
                    bs_error *err)
{
    const bs_shape *live = &survey->live.shape;

    if (!bs_state_read(redis, spec->key, &survey->state, err)
        || !bs_live_inspect(redis, spec->key, spec->format, shards, &survey->live, err))
        return false;
    bs_live_recall(&survey->live, spec->format, &survey->state);
    return bs_live_recognise(redis, spec->key, spec->format, &survey->state.imprint, &survey->live,
                             err)
           && bs_nodes_read(redis, spec->key, live->shards ? live->shards : shards, &survey->nodes,
                            err);
}

bs_due bs_survey_due(const bs_survey *survey, const bs_spec *spec, bool to_follow)
{
    return bs_due_decide(&(bs_due_facts){
        .schedule = spec->schedule,
        .state = &survey->state,
        .live = &survey->live,
        .settings = bs_settings_digest(spec),
        .servers = bs_nodes_digest(&survey->nodes),
        .now_ms = bs_clock_wall_ms(),
        .to_follow = to_follow,
    });
}
