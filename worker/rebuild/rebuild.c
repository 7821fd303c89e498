#include "rebuild/rebuild.h"

#include <stdio.h>

#include "base/clock.h"
#include "rebuild/run.h"
#include "store/handover.h"

enum { REPAIRS = 3, REPAIR_BACKOFF_MS = 500, HANDOVER_POLL_MS = 20 };

const char *const bs_outcome_names[] = {"rebuilt", "not_due", "busy", "refused",
                                        "failed",  "dry_run", NULL};

/* Reads what Redis knows, and sets the outcome to not_due if that is so. */
static bool survey(bs_run *run, bs_error *err)
{
    if (!bs_survey_read(run->redis, run->spec, 1, &run->survey, err))
        return false;
    if (run->options->forced || run->options->dry_run) {
        run->report.reason = "on demand";
        return true;
    }

    const bs_due due = bs_survey_due(&run->survey, run->spec, bs_run_follows(run));
    run->report.reason = due.reason;
    run->report.next_due_ms = due.at_ms;
    if (!due.now)
        run->report.outcome = BS_OUTCOME_NOT_DUE;
    return true;
}

/* A daemon that follows the filter never finishes, so a rebuild on demand asks it to make way. */
static bool take_lease(bs_run *run, bs_error *err)
{
    const bs_spec *spec = run->spec;

    if (!bs_run_enter(run, "lease", err))
        return false;
    if (run->options->dry_run)
        return true;
    for (bool waiting = false;; waiting = true) {
        bool coming;

        run->lease = bs_lease_take(run->redis, spec->key, spec->lease_ms, err);
        if (run->lease || err->kind != BS_ERR_BUSY || !run->options->forced)
            return run->lease != NULL;
        /* If a second daemon gets in first, it hands over in its turn, after its own rebuild. */
        if (!bs_handover_ask(run->redis, spec->key, &coming, err) || (!coming && !waiting)
            || !bs_wait_sleep(&run->waiter, HANDOVER_POLL_MS, err))
            return false;
    }
}

static bool record_success(bs_run *run, bs_error *err)
{
    bs_state state = {
        .generation = run->survey.state.generation + 1,
        .started_ms = run->started_ms,
        .finished_ms = bs_clock_wall_ms(),
        .rows = (int64_t)run->report.rows,
        .bytes = (int64_t)run->report.bytes,
        .capacity = (int64_t)run->layout.shape.capacity,
        .error_rate = run->layout.shape.error_rate,
        .settings = bs_settings_digest(run->spec),
        /* As they were at the start: a failover since then makes the filter due again. */
        .servers = bs_nodes_digest(&run->survey.nodes),
    };

    (void)snprintf(state.type, sizeof state.type, "%s", bs_type_names[run->layout.encoding.type]);
    return bs_run_enter(run, "record", err) && bs_state_write(run->lease, &state, err);
}

static void record_failure(bs_run *run, const bs_error *failure)
{
    bs_state state;
    bs_error ignored;

    if (!run->lease || failure->kind == BS_ERR_BUSY || failure->kind == BS_ERR_CANCELLED
        || !bs_state_read(run->redis, run->spec->key, &state, &ignored))
        return;
    state.failures++;
    state.failed_ms = bs_clock_wall_ms();
    state.failed_settings = bs_settings_digest(run->spec);
    memcpy(state.error, failure->cause, sizeof state.error);
    memcpy(state.remedy, failure->remedy, sizeof state.remedy);
    (void)bs_state_write(run->lease, &state, &ignored);
}

static bool build(bs_run *run, bs_error *err)
{
    return bs_run_open_source(run, err) && bs_run_plan(run, err) && bs_run_begin_capture(run, err)
           && bs_run_scan(run, err) && bs_run_check_guards(run, err);
}

static bool publish(bs_run *run, bs_error *err)
{
    return bs_run_upload(run, err) && bs_run_catch_up(run, err) && bs_run_swap(run, err)
           && bs_run_settle(run, err) && record_success(run, err);
}

static bool rebuild(bs_run *run, bs_error *err)
{
    /* Surveyed under the lease, since another worker may just have done the job. */
    if (!take_lease(run, err) || !survey(run, err))
        return false;
    if (run->report.outcome == BS_OUTCOME_NOT_DUE)
        return true;
    run->report.outcome = run->options->dry_run ? BS_OUTCOME_DRY_RUN : BS_OUTCOME_REBUILT;
    return build(run, err) && (run->options->dry_run || publish(run, err));
}

/* Runs `work` and cleans up after it, unless it leaves a run to follow with, in `kept`. */
static bs_report attempt(const bs_spec *spec, const bs_rebuild_options *options,
                         bool (*work)(bs_run *, bs_error *), bs_run **kept)
{
    const int64_t started_us = bs_clock_us();
    bs_error err = {0};
    bs_run *run = bs_run_new(spec, options, &err);
    const bool ok = run && work(run, &err);
    bs_report report = run ? run->report : (bs_report){.live_error_rate = -1};

    if (!ok) {
        report.unsettled = run && run->unsettled;
        if (report.unsettled)
            bs_error_prefix(&err, "the swap did not settle, so recent members may be missing");
        report.error = err;
        report.outcome = err.kind == BS_ERR_BUSY      ? BS_OUTCOME_BUSY
                         : err.kind == BS_ERR_REFUSED ? BS_OUTCOME_REFUSED
                                                      : BS_OUTCOME_FAILED;
        if (run)
            record_failure(run, &err);
    }
    *kept = ok && run->ledger ? run : NULL;
    if (!*kept)
        bs_run_free(run);
    report.seconds = (double)(bs_clock_us() - started_us) / 1e6;
    return report;
}

static void deliver(const bs_rebuild_options *options, const bs_report *report)
{
    if (options->report)
        options->report(options->observer.owner, report);
}

bool bs_rebuild_is_due(const bs_spec *spec, const bs_rebuild_options *options)
{
    bs_run *none;
    const bs_report report = attempt(spec, options, survey, &none);

    if (report.outcome != BS_OUTCOME_NOT_DUE && report.outcome != BS_OUTCOME_FAILED)
        return true;
    deliver(options, &report);
    return false;
}

static bool is_worth_repairing(const bs_report *report)
{
    const bs_error_kind kind = report->error.kind;

    return report->outcome == BS_OUTCOME_FAILED && kind != BS_ERR_CANCELLED
           && kind != BS_ERR_TIMEOUT && kind != BS_ERR_CONFIG;
}

/* The live filter may lack members, so this cannot wait for the next tick. The report stays that of
 * the unsettled swap unless a repair succeeds. */
static void repair(const bs_spec *spec, const bs_rebuild_options *forced, bs_report *report,
                   bs_run **kept)
{
    const bs_context log = {.observer = forced->observer};
    bs_report last = *report;

    for (unsigned tries = 0; tries < REPAIRS && is_worth_repairing(&last); tries++) {
        bs_context_log(&log, BS_WARNING, "%s; rebuilding again", last.error.cause);
        if (tries > 0)
            bs_sleep_ms(bs_backoff_ms(tries - 1, REPAIR_BACKOFF_MS, 2L * REPAIR_BACKOFF_MS));
        last = attempt(spec, forced, rebuild, kept);
        last.seconds = report->seconds += last.seconds;
    }
    if (last.outcome == BS_OUTCOME_REBUILT) {
        *report = last;
        report->reason = "the last swap never settled";
    }
}

void bs_rebuild(const bs_spec *spec, const bs_rebuild_options *options)
{
    bs_rebuild_options forced = *options;
    bs_run *follower;
    bs_report report = attempt(spec, options, rebuild, &follower);

    forced.forced = true;
    if (report.unsettled)
        repair(spec, &forced, &report, &follower);
    deliver(options, &report);
    if (follower)
        bs_run_follow(follower);
}
