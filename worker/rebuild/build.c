/* From the start of capture to a finished filter, as a rule in local memory, that the guards
 * accept. */
#include <inttypes.h>
#include <math.h>

#include "filter/sizing.h"
#include "rebuild/run.h"

static bool take_hashes(void *context, const bs_hash *hashes, size_t count, bs_error *err)
{
    bs_run *run = context;

    bs_image_add(run->image, hashes, count);
    if (run->ledger)
        bs_counting_filter_add(run->ledger, hashes, count, NULL);
    run->context.phase.done = run->report.rows += count;
    return bs_wait_tick(&run->waiter, NULL, err);
}

static bool take_rows(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_run *run = context;

    return bs_layout_hash(&run->layout, members, count, (bs_hash_sink){take_hashes, run}, err);
}

static bool take_integers(void *context, const int64_t *members, size_t count, bs_error *err)
{
    bs_run *run = context;
    bs_hash hashes[BS_DECODE_BATCH];

    bs_layout_integer_hasher (&run->layout)(members, count, hashes);
    return take_hashes(run, hashes, count, err);
}

/* A dry run has no stage. */
static bool feed_rows(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_run *run = context;

    run->context.phase.done = run->report.rows += count;
    return (!run->stage || bs_shadow_feed(run->stage, members, count, err))
           && bs_wait_tick(&run->waiter, NULL, err);
}

static bool start_filter(bs_run *run, bs_error *err)
{
    run->report.rows = 0;
    run->report.bytes = bs_layout_shard_bytes(&run->layout);
    if (run->feeds)
        return bs_run_check_memory(run, run->report.bytes, err)
               && (run->options->dry_run
                   || (bs_run_new_stage(run, err) && bs_shadow_reserve(run->stage, err)));
    bs_image_free(run->image);
    run->image = bs_image_new(&run->layout, err);
    if (!run->image || !bs_run_follows(run))
        return run->image != NULL;
    bs_counting_filter_free(run->ledger);
    run->ledger = bs_counting_filter_new(&run->layout, err);
    return run->ledger != NULL;
}

static bool scan_once(bs_run *run, bs_error *err)
{
    const bs_member_sink sink = {
        .take = run->feeds ? feed_rows : take_rows,
        .take_integers = bs_layout_integer_hasher(&run->layout) ? take_integers : NULL,
        .context = run,
    };
    bs_tally tally = {0};

    if (!start_filter(run, err) || !bs_source_scan(run->source, sink, &tally, err))
        return false;
    run->report.nulls = tally.nulls;
    if (run->image)
        run->report.bytes = bs_image_shard(run->image, 0).size * run->layout.shape.shards;
    return !run->stage || bs_shadow_flush(run->stage, &run->report.bytes, err);
}

/* A filter's size must be chosen before its first member, from an estimate. */
static bool rescan_if_missized(bs_run *run, bs_error *err)
{
    const uint64_t rows = run->report.rows;
    bs_shape live = run->survey.live.shape;
    bs_layout ideal = run->layout;

    live.shards = run->layout.shape.shards;
    if (!bs_sizing_plan(run->spec, &live, rows, &ideal, err))
        return false;
    if (bs_sizing_suits(run->spec, &run->layout.shape, &ideal.shape, rows))
        return true;
    bs_context_log(&run->context, BS_INFO,
                   "found %" PRIu64 " rows where %" PRIu64
                   " were expected; scanning again to resize",
                   rows, run->expected);
    run->layout = ideal;
    run->expected = rows;
    return scan_once(run, err);
}

static void describe_filter(bs_run *run)
{
    const bs_shape *shape = &run->layout.shape;
    bs_report *report = &run->report;

    report->shape = *shape;
    report->error_rate = bs_layout_error_rate(&run->layout, report->rows);
    if (!run->layout.format->exact && report->rows > shape->capacity)
        bs_context_log(&run->context, BS_WARNING,
                       "%" PRIu64 " rows are over the capacity of %" PRIu64
                       ": expect an error rate of %.3g in place of %g, or raise `capacity`%s",
                       report->rows, shape->capacity, report->error_rate, shape->error_rate,
                       run->layout.format->fixed_shape ? " together with the application's" : "");
}

bool bs_run_scan(bs_run *run, bs_error *err)
{
    if (!bs_run_enter(run, "scan", err) || !scan_once(run, err) || !rescan_if_missized(run, err))
        return false;
    describe_filter(run);
    return true;
}

/* The share of the live filter's bits that are set; 0 if there is none. */
static bool measure_live(bs_run *run, double *fill, bs_error *err)
{
    const bs_live *live = &run->survey.live;
    bs_layout layout = run->layout;

    *fill = 0;
    if (live->state != BS_LIVE_WHOLE && live->state != BS_LIVE_PARTIAL)
        return true;
    if (live->shape.bits > 0)
        layout.shape = live->shape;
    if (!bs_live_fill(run->redis, run->spec->key, &layout, live, &run->waiter, fill, err))
        return false;
    if (live->state == BS_LIVE_WHOLE)
        run->report.live_error_rate = layout.format->exact ? 0 : pow(*fill, layout.shape.hashes);
    return true;
}

bool bs_run_check_guards(bs_run *run, bs_error *err)
{
    const bs_spec *spec = run->spec;
    const uint64_t rows = run->report.rows;
    double fill = 0;
    bs_error refusal;

    if (!bs_run_enter(run, "guards", err)
        || ((rows == 0 || run->options->dry_run) && !measure_live(run, &fill, err)))
        return false;

    /* Whoever allows an empty filter has allowed it to shrink to that. */
    const bool emptied = rows == 0 && bs_run_allows(run, BS_GUARD_EMPTY);
    const uint64_t last_rows = emptied ? 0 : (uint64_t)run->survey.state.rows;
    return bs_run_heed(run, BS_GUARD_EMPTY, bs_guard_empty(rows, fill > 0, &refusal), &refusal, err)
           && bs_run_heed(run, BS_GUARD_SHRINK,
                          bs_guard_shrink(rows, last_rows, spec->max_shrink, &refusal), &refusal,
                          err)
           && (run->feeds || bs_run_check_memory(run, run->report.bytes, err));
}
