/* Before the scan: decide the new filter's layout, and ask the guards that need no rows. */
#include "filter/sizing.h"
#include "native/keys.h"
#include "rebuild/run.h"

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

/* One script writes both of Redisson's keys, and a script stays within one slot. */
static bool check_slots(const bs_run *run, bs_error *err)
{
    const char *key = run->spec->key;
    bs_buffer config = {0};

    if (run->spec->format->storage != BS_STORAGE_REDISSON
        || !run->survey.nodes.of_shard[0].clustered)
        return true;
    bs_key_redisson_config(key, &config);

    const bool ok =
        bs_buffer_ok(&config, err)
        && (bs_redis_slot(bs_text(key)) == bs_redis_slot(bs_buffer_bytes(&config))
            || bs_fail(err, BS_ERR_CONFIG, "use a `key` without braces, or with a whole {hash tag}",
                       "Redisson's keys %s and %s fall in different cluster slots, so they cannot "
                       "change together",
                       key, config.data));
    bs_buffer_free(&config);
    return ok;
}

static bool choose_route(bs_run *run, bs_error *err)
{
    bool takes_chunks = true;

    if (run->spec->format->storage == BS_STORAGE_MODULE
        && !bs_live_takes_chunks(run->redis, run->spec->key, &takes_chunks, err))
        return false;
    run->feeds = !takes_chunks;
    if (run->feeds)
        bs_context_log(&run->context, BS_INFO,
                       "this server offers no BF.LOADCHUNK; sending each member, which is slower");
    return true;
}

bool bs_run_check_memory(bs_run *run, uint64_t bytes, bs_error *err)
{
    const uint32_t shards = run->layout.shape.shards;
    bs_nodes nodes;
    bs_error refusal;

    return bs_nodes_read(run->redis, run->spec->key, shards, &nodes, err)
           && bs_run_heed(run, BS_GUARD_MEMORY,
                          bs_guard_memory(bs_nodes_room(&nodes, bytes / shards), &refusal),
                          &refusal, err);
}

bool bs_run_plan(bs_run *run, bs_error *err)
{
    const bs_live *live = &run->survey.live;
    bs_error refusal;

    return check_slots(run, err) && choose_route(run, err) && estimate_rows(run, err)
           && bs_sizing_plan(run->spec, &live->shape, run->expected, &run->layout, err)
           && claim_shards(run, err)
           && bs_run_heed(run, BS_GUARD_OVERWRITE,
                          bs_guard_overwrite(live, run->spec->format, &refusal), &refusal, err)
           && bs_run_heed(run, BS_GUARD_RESIZE, bs_guard_resize(live, &run->layout, &refusal),
                          &refusal, err)
           && bs_run_check_encoding(run, err);
}
