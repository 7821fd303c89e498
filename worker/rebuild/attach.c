/* Reaches the source, and starts to capture its changes. */
#include "rebuild/run.h"

bool bs_run_open_source(bs_run *run, bs_error *err)
{
    const bs_spec *spec = run->spec;

    run->source =
        bs_source_open(&spec->source, bs_capture_source_options(&spec->capture), &run->watch, err);
    if (!run->source)
        return false;
    run->layout = (bs_layout){.format = spec->format, .encoding = spec->encoding};
    if (run->layout.encoding.type == BS_TYPE_UNSET)
        run->layout.encoding.type = bs_source_selection(run->source)->type;
    return true;
}

bs_capture *bs_run_new_capture(bs_run *run, bs_error *err)
{
    const bs_capture_setup setup = {
        .name = run->spec->name,
        .spec = &run->spec->capture,
        .removals = run->spec->follow_ms > 0,
        .source = run->source,
        .watch = &run->watch,
        .stall_ms = run->spec->lease_ms,
        .lease = run->lease,
        .overwrite = bs_run_allows(run, BS_GUARD_OVERWRITE),
    };

    return bs_capture_new(&setup, err);
}

bool bs_run_begin_capture(bs_run *run, bs_error *err)
{
    if (!bs_run_enter(run, BS_PHASE_CAPTURE, err))
        return false;
    run->capture = bs_run_new_capture(run, err);
    return run->capture && bs_capture_check(run->capture, err)
           && (run->options->dry_run || bs_capture_begin(run->capture, err));
}
