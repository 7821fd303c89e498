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
        .restored = rebuild->recheck.restored,
        .compared = rebuild->compared,
        .dropped = (uint64_t)llround(rebuild->plan.contents.found.dropped),
        .gained = (uint64_t)llround(rebuild->plan.contents.found.gained),
        .live_error_rate = rebuild->plan.live.error_rate,
    };

    if (rebuild->capture) {
        report.pause_ms = rebuild->capture->pause_ms;
        report.monitor_ms = rebuild->capture->monitor_ms;
        report.monitor_tries = rebuild->capture->monitor_tries;
    }
    if (target) {
        report.rows = target->rows;
        report.nulls = target->nulls;
        report.caught_up = target->caught_up;
        report.shape = target->layout.shape;
        report.bytes = target->bytes;
        report.error_rate = rebuild->error_rate > 0
                                ? rebuild->error_rate
                                : bs_layout_error_rate(&target->layout, target->rows);
    }
    return report;
}

bs_report bs_report_of_poll(const bs_condition *condition)
{
    const bool unread = condition->troubles[BS_TROUBLE_UNREADABLE];
    bs_report report = {.outcome = unread ? BS_OUTCOME_FAILED : BS_OUTCOME_NOT_DUE,
                        .reason = condition->reason,
                        .next_due_ms = condition->due_ms,
                        .recheck_ms = condition->recheck_ms};

    if (unread || (condition->waiting && condition->may_lack_members)
        || condition->troubles[BS_TROUBLE_FAILED] || condition->troubles[BS_TROUBLE_UNCHECKED])
        report.error = condition->error;
    return report;
}

static void report_success(const bs_rebuild *rebuild, bs_report *report)
{
    const bs_plan *plan = &rebuild->plan;
    const bs_condition *condition = &rebuild->condition;

    if (!rebuild->published && !rebuild->options.dry_run) {
        *report = bs_report_of_poll(condition);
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

static bool start(const bs_spec *spec, const bs_rebuild_options *options, bs_rebuild *rebuild,
                  bs_error *err)
{
    *rebuild = (bs_rebuild){.options = *options,
                            .session = bs_session_new(spec, options->observer, options->stop, err)};
    if (rebuild->session)
        rebuild->session->store->last_shape = options->last_shape;
    return rebuild->session != NULL;
}

/* Makes the report of a rebuild that has ended, records any failure in the state, and closes the
 * rebuild unless it is to be followed. */
static bs_report conclude(bs_rebuild *rebuild, bool ok, const bs_error *err)
{
    bs_session *session = rebuild->session;
    const int64_t started_ms = session ? session->context.started_ms : bs_clock_ms();
    bs_report report = report_figures(rebuild);

    if (ok)
        report_success(rebuild, &report);
    else
        report_failure(rebuild, err, &report);
    if (!ok && session)
        bs_session_record_failure(session, &report.error,
                                  report.refusals ? bs_guard_names[rebuild->plan.refusals[0].guard]
                                                  : NULL,
                                  report.rows, rebuild->condition.may_lack_members);
    if (session && rebuild->published)
        bs_last_shape_update(rebuild->options.last_shape, &session->view.state);
    if (!rebuild->published || !rebuild->admission.to_follow)
        bs_rebuild_close(rebuild);
    report.seconds = (double)(bs_clock_ms() - started_ms) / 1000;
    return report;
}

static bool is_worth_repairing(const bs_report *report)
{
    const bs_error_kind kind = report->error.kind;

    return report->outcome == BS_OUTCOME_FAILED && kind != BS_ERR_CANCELLED
           && kind != BS_ERR_TIMEOUT && kind != BS_ERR_CONFIG;
}

/* Rebuilds again after a swap that did not settle. The live filter may lack members, so this cannot
 * wait for the scheduler. `report` is replaced only if one of these rebuilds succeeds. */
static void repair(const bs_spec *spec, bs_rebuild_options options, bs_report *report,
                   bs_rebuild *rebuild)
{
    const bs_context log = {.observer = options.observer};
    bs_report last = *report;

    options.forced = true;
    options.may_park = false;
    options.claim = NULL; /* the first try's share of the budget is still held */
    for (unsigned tries = 0; tries < REPAIRS && is_worth_repairing(&last); tries++) {
        bs_context_log(&log, BS_WARNING, "%s; rebuilding again", last.error.cause);
        if (tries > 0)
            bs_sleep_ms(bs_backoff_ms(tries - 1, REPAIR_BACKOFF_MS, 2L * REPAIR_BACKOFF_MS));

        bs_error err = {0};
        const bool ok = start(spec, &options, rebuild, &err) && bs_rebuild_run(rebuild, &err);
        last = conclude(rebuild, ok, &err);
        last.seconds = report->seconds += last.seconds;
    }
    if (last.outcome == BS_OUTCOME_REBUILT) {
        *report = last;
        report->reason = "the last swap never settled";
    }
}

/* Rechecks the filter if that is due. Returns false if the budget has no room for it. */
static bool recheck(const bs_spec *spec, const bs_rebuild_options *options, bs_report *report)
{
    bs_error err = {0};
    bs_session *session = bs_session_new(spec, options->observer, options->stop, &err);
    bs_admission admission = {.claim = options->claim, .session = session};
    bs_assessment found;
    bs_recheck result = {0};

    /* We ask what is due under the lease, since another worker may just have done the job. */
    bool ok = session && bs_session_take_lease(session, BS_LEASE_TO_RECHECK, &err)
              && bs_assess(session, false, &found, &err);
    const bool is_due = ok && found.condition.recheck_is_due;

    if (is_due)
        ok = bs_recheck_run(session, &admission, &result, &err);
    if (ok && is_due && (result.restored > 0 || found.condition.error.kind != BS_ERR_NONE))
        ok = bs_assess(session, false, &found, &err);
    if (ok) {
        *report = bs_report_of_poll(&found.condition);
        report->outcome = is_due ? BS_OUTCOME_RECHECKED : BS_OUTCOME_NOT_DUE;
    } else {
        *report = (bs_report){.outcome = BS_OUTCOME_BUSY, .error = err};
    }
    if (!ok && err.kind != BS_ERR_BUSY) {
        report->outcome = BS_OUTCOME_FAILED;
        bs_error_prefix(&report->error, "recheck");
    }
    report->rows = result.rows;
    report->restored = result.restored;
    report->seconds = session ? (double)(bs_clock_ms() - session->context.started_ms) / 1000 : 0;
    bs_session_free(session);
    return !admission.turned_away;
}

/* Whatever stops a swap, the rows that the live filter lacks are still added. */
static void recheck_after_failure(const bs_spec *spec, const bs_rebuild_options *options,
                                  bs_report *report)
{
    const bs_error_kind kind = report->error.kind;
    bs_report after;

    if (kind == BS_ERR_BUSY || kind == BS_ERR_CANCELLED || kind == BS_ERR_CONNECTION)
        return;
    (void)recheck(spec, options, &after);
    report->restored += after.restored;
}

bool bs_attempt_rebuild(const bs_spec *spec, const bs_rebuild_options *options, bs_rebuild *rebuild,
                        bs_report *report)
{
    if (options->only_recheck && !rebuild->parked)
        return recheck(spec, options, report);

    bs_error err = {0};
    const bool ok = (rebuild->parked || start(spec, options, rebuild, &err))
                    && (options->dry_run ? bs_rebuild_dry_run : bs_rebuild_run)(rebuild, &err);
    const bool turned_away = rebuild->admission.turned_away;
    const bool wants_recheck = rebuild->compared || rebuild->condition.recheck_is_due;
    bs_rebuild_options again = rebuild->options;

    if (rebuild->parked)
        return false;
    again.to_follow = rebuild->admission.to_follow;
    *report = conclude(rebuild, ok, &err);
    if (report->unsettled)
        repair(spec, again, report, rebuild);
    if (report->outcome == BS_OUTCOME_NOT_DUE && wants_recheck)
        return recheck(spec, options, report);
    if (!ok && report->outcome != BS_OUTCOME_REBUILT && !options->dry_run)
        recheck_after_failure(spec, options, report);
    return !turned_away;
}
