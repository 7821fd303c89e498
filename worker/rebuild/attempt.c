#include "rebuild/attempt.h"

#include <math.h>

enum { REPAIRS = 3, REPAIR_BACKOFF_MS = 500 };

const char *const bs_outcome_names[] = {"rebuilt", "not_due", "busy",      "refused",
                                        "failed",  "dry_run", "rechecked", NULL};

static bs_report report_figures(const bs_rebuild *rebuild)
{
    const bs_target *target = rebuild->target;
    bs_report report = {
        .reason = rebuild->condition.reason,
        .next_due_ms = rebuild->condition.due_ms,
        .recheck_ms = rebuild->condition.recheck_ms,
        .rows = rebuild->recheck.rows,
        .restored = rebuild->recheck.restored,
        .pause_ms = rebuild->capture ? rebuild->capture->pause_ms : 0,
        .compared = rebuild->compared,
        .dropped = (uint64_t)llround(rebuild->plan.contents.found.dropped),
        .gained = (uint64_t)llround(rebuild->plan.contents.found.gained),
        .live_error_rate = rebuild->plan.live.error_rate,
    };

    if (target) {
        report.rows = target->rows;
        report.nulls = target->nulls;
        report.caught_up = target->caught_up;
        report.shape = target->layout.shape;
        report.bytes = target->bytes;
        report.error_rate = bs_layout_error_rate(&target->layout, target->rows);
    }
    return report;
}

static void report_success(const bs_rebuild *rebuild, bs_report *report)
{
    const bs_plan *plan = &rebuild->plan;
    const bs_condition *condition = &rebuild->condition;

    if (condition->work == BS_WORK_RECHECK) {
        report->reason = NULL;
        report->outcome = BS_OUTCOME_RECHECKED;
        return;
    }
    if (condition->work == BS_WORK_NONE) {
        report->outcome = BS_OUTCOME_NOT_DUE;
        if (condition->waiting && (condition->is_short || condition->troubles[BS_TROUBLE_FAILED]))
            report->error = condition->error;
        return;
    }
    report->outcome = rebuild->options.dry_run ? BS_OUTCOME_DRY_RUN : BS_OUTCOME_REBUILT;
    (void)bs_plan_is_accepted(plan, &report->error);
    for (size_t i = 0; i < plan->refused; i++)
        report->refusals |= 1U << plan->refusals[i].guard;
}

static void report_failure(const bs_rebuild *rebuild, const bs_error *err, bs_report *report)
{
    report->error = *err;
    report->outcome = err->kind == BS_ERR_BUSY      ? BS_OUTCOME_BUSY
                      : err->kind == BS_ERR_REFUSED ? BS_OUTCOME_REFUSED
                                                    : BS_OUTCOME_FAILED;
    if (report->outcome == BS_OUTCOME_REFUSED)
        report->refusals = 1U << rebuild->plan.refusals[0].guard;
    report->unsettled = rebuild->session && rebuild->session->unsettled;
    if (report->unsettled)
        bs_error_prefix(&report->error,
                        "the swap did not settle, so recent members may be missing");
}

static bs_report attempt(const bs_spec *spec, const bs_rebuild_options *options,
                         bool (*work)(bs_rebuild *, bs_error *), bs_rebuild *rebuild)
{
    const int64_t started_us = bs_clock_us();
    bs_error err = {0};

    *rebuild =
        (bs_rebuild){.options = *options,
                     .session = bs_session_new(spec, options->observer, options->stop, &err)};

    bs_session *session = rebuild->session;
    if (session)
        session->store->memory = options->memory;

    const bool ok = session && work(rebuild, &err);
    bs_report report = report_figures(rebuild);

    if (ok)
        report_success(rebuild, &report);
    else
        report_failure(rebuild, &err, &report);
    if (!ok && session)
        bs_session_record_failure(session, &report.error,
                                  report.refusals ? bs_guard_names[rebuild->plan.refusals[0].guard]
                                                  : NULL,
                                  rebuild->condition.is_short);
    if (ok && options->memory)
        *options->memory = session->view.state;
    if (!ok || !rebuild->target || !options->to_follow)
        bs_rebuild_close(rebuild);
    report.seconds = (double)(bs_clock_us() - started_us) / 1e6;
    return report;
}

bool bs_attempt_is_due(const bs_spec *spec, const bs_rebuild_options *options, bs_report *report)
{
    bs_rebuild rebuild;

    *report = attempt(spec, options, bs_rebuild_ask_if_due, &rebuild);
    return report->outcome != BS_OUTCOME_NOT_DUE && report->outcome != BS_OUTCOME_FAILED;
}

static bool is_worth_repairing(const bs_report *report)
{
    const bs_error_kind kind = report->error.kind;

    return report->outcome == BS_OUTCOME_FAILED && kind != BS_ERR_CANCELLED
           && kind != BS_ERR_TIMEOUT && kind != BS_ERR_CONFIG;
}

/* The live filter may lack members, so this cannot wait for the next tick. The report stays that of
 * the unsettled swap unless a repair succeeds. */
static void repair(const bs_spec *spec, bs_rebuild_options options, bs_report *report,
                   bs_rebuild *rebuild)
{
    const bs_context log = {.observer = options.observer};
    bs_report last = *report;

    options.forced = true;
    for (unsigned tries = 0; tries < REPAIRS && is_worth_repairing(&last); tries++) {
        bs_context_log(&log, BS_WARNING, "%s; rebuilding again", last.error.cause);
        if (tries > 0)
            bs_sleep_ms(bs_backoff_ms(tries - 1, REPAIR_BACKOFF_MS, 2L * REPAIR_BACKOFF_MS));
        last = attempt(spec, &options, bs_rebuild_run, rebuild);
        last.seconds = report->seconds += last.seconds;
    }
    if (last.outcome == BS_OUTCOME_REBUILT) {
        *report = last;
        report->reason = "the last swap never settled";
    }
}

bs_report bs_attempt_rebuild(const bs_spec *spec, const bs_rebuild_options *options,
                             bs_rebuild *rebuild)
{
    bs_report report =
        attempt(spec, options, options->dry_run ? bs_rebuild_dry_run : bs_rebuild_run, rebuild);

    if (report.unsettled)
        repair(spec, *options, &report, rebuild);
    return report;
}
