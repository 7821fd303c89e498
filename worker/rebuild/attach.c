/* Reaches the source, and starts to capture its changes. */
#include "rebuild/run.h"

bool bs_run_open_source(bs_run *run, bs_error *err)
{
    const bs_spec *spec = run->spec;
    bs_source_options options = bs_capture_source_options(&spec->capture);

    /* Counting needs the scan's snapshot, and only a primary's tells what was open. */
    options.skip_replica = bs_run_follows(run);
    run->source = bs_source_open(&spec->source, options, &run->waiter, err);
    if (!run->source)
        return false;

    const bs_selection *selection = bs_source_selection(run->source);
    if (spec->follow_ms > 0 && selection->is_table && !selection->lockable)
        return bs_fail(err, BS_ERR_FAILED, "grant SELECT on the table, not only on its columns",
                       "`follow` must lock the table to know exactly what the scan has seen");
    run->layout = (bs_layout){.format = spec->format, .encoding = spec->encoding};
    if (run->layout.encoding.type == BS_TYPE_UNSET)
        run->layout.encoding.type = selection->type;
    return true;
}

bs_capture *bs_run_new_capture(bs_run *run, bs_error *err)
{
    const bs_capture_setup setup = {
        .name = run->spec->name,
        .spec = &run->spec->capture,
        .removals = run->spec->follow_ms > 0,
        .source = run->source,
        .waiter = &run->waiter,
        .stall_ms = run->spec->lease_ms,
        .lease = run->lease,
        .overwrite = bs_run_allows(run, BS_GUARD_OVERWRITE),
    };

    return bs_capture_new(&setup, err);
}

bool bs_run_begin_capture(bs_run *run, bs_error *err)
{
    if (!bs_run_enter(run, "capture", err))
        return false;
    run->capture = bs_run_new_capture(run, err);
    return run->capture && bs_capture_check(run->capture, err)
           && (run->options->dry_run || bs_capture_begin(run->capture, err));
}
