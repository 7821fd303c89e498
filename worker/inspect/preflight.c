#include "inspect/preflight.h"

#include "rebuild/run.h"

static void pass_on(void *context, bs_level level, const char *message)
{
    bs_watch_log(context, level, "%s", message);
}

static uint64_t expected_bytes(const bs_run *run)
{
    const bs_layout *layout = &run->layout;

    /* Only a scan finds the highest id. */
    return layout->format->exact ? run->survey.live.bytes
                                 : bs_layout_shard_bytes(layout) * layout->shape.shards;
}

bool bs_preflight(const bs_spec *spec, const bs_watch *watch, bs_error *err)
{
    bs_watch outer = watch ? *watch : (bs_watch){0};
    const bs_rebuild_options options = {.dry_run = true,
                                        .observer = {.log = pass_on, .context = &outer}};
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
