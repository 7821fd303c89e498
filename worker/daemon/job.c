#include "daemon/job.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/signals.h"
#include "follow/follow.h"
#include "inspect/status.h"
#include "output/output.h"
#include "output/report.h"
#include "runtime/label.h"

/* Cron mails whatever a command prints. So a run with nothing to do says so only in the daemon,
 * with --verbose, or on a terminal. */
static bool shows_idle(const bs_job *job)
{
    return job->options->daemon || job->options->verbose || isatty(STDOUT_FILENO);
}

static void print_report(const bs_job *job, const bs_report *report)
{
    const char *name = job->spec->name;
    const bs_outcome outcome = report->outcome;
    const bool no_rebuild = outcome == BS_OUTCOME_NOT_DUE || outcome == BS_OUTCOME_RECHECKED;
    const bool idle = (no_rebuild || outcome == BS_OUTCOME_BUSY) && job->status == BS_EXIT_OK
                      && report->restored == 0;
    bs_buffer text = {0};

    if (job->options->json) {
        bs_output_json(bs_report_json(report, name));
    } else if (!idle || shows_idle(job)) {
        bs_report_describe(report, &text);
        bs_output_result(name, &text);
    }
    /* While a filter waits to retry, its last failure has been logged already, and cron must not
     * mail it again. */
    if (job->status != BS_EXIT_OK && !no_rebuild)
        bs_log_error(name, &report->error);
}

static void report_outcome(bs_job *job, const bs_report *report, bool began)
{
    job->result = BS_JOB_REPORTED;
    job->status = bs_exit_of_report(report, job->forced);
    /* If another worker has the filter, or a server is unreachable, the forced rebuild is tried
     * again. */
    if (report->outcome != BS_OUTCOME_BUSY && report->error.kind != BS_ERR_CONNECTION)
        job->forced = false;
    if (!job->options->daemon) {
        print_report(job, report);
        return;
    }
    job->wait_ms = bs_polling_wait_ms(&job->polling, report, bs_clock_wall_ms());
    /* A poll that a reload or a shutdown cut short is not a failure of the filter, so it is not
     * logged. */
    if ((began || !job->stop) && bs_polling_should_log(&job->polling, report, bs_clock_ms()))
        print_report(job, report);
    if (!job->stop)
        bs_log(BS_DEBUG, job->spec->name, "%s; asking again in %s",
               bs_outcome_names[report->outcome],
               bs_label_seconds((double)job->wait_ms / 1000).text);
}

static void close_rebuild(bs_job *job)
{
    if (job->rebuild)
        bs_rebuild_close(job->rebuild);
    free(job->rebuild);
    job->rebuild = NULL;
}

void bs_job_fail(bs_job *job, const bs_error *err)
{
    close_rebuild(job);
    bs_claim_release(&job->claim);
    report_outcome(job, &(bs_report){.outcome = BS_OUTCOME_FAILED, .error = *err}, false);
}

void bs_job_abandon(bs_job *job)
{
    bs_log(BS_DEBUG, job->spec->name, "no work thread came free in time; it will start again");
    close_rebuild(job);
    job->result = BS_JOB_DUE;
}

static bool would_follow(const bs_job *job)
{
    return job->options->daemon && job->spec->follow_ms > 0;
}

static bs_status_query status_query(void *jobs, size_t index)
{
    bs_job *job = ((bs_job **)jobs)[index];
    const bool daemon = job->options->daemon;

    return (bs_status_query){job->spec, daemon ? &job->transcript : NULL, &job->last_shape,
                             would_follow(job)};
}

static void on_status(void *jobs, size_t index, const bs_status *status)
{
    bs_job *job = ((bs_job **)jobs)[index];
    const bs_condition *condition = &status->found.condition;

    bs_last_shape_update(&job->last_shape, &status->state);
    job->only_recheck = condition->work == BS_WORK_RECHECK;
    if (condition->work == BS_WORK_NONE) {
        const bs_report report = bs_report_of_poll(condition);

        report_outcome(job, &report, false);
        return;
    }
    job->result = BS_JOB_DUE;
    job->claim.repairs = condition->may_lack_members || job->only_recheck;
    job->is_urgent = job->claim.repairs || status->state.generation == 0;
    job->claim.needs_follower = condition->only_to_follow && !job->only_recheck;
}

void bs_jobs_poll(bs_job *const *jobs, size_t count, const atomic_bool *stop)
{
    bs_error err;

    if (!bs_status_read(&(bs_status_request){count, status_query, on_status, (void *)jobs, stop},
                        &err))
        for (size_t i = 0; i < count; i++)
            bs_job_fail(jobs[i], &err);
}

/* The four phases below normally end within `grace` and a moment. One that lasts longer is waiting
 * for the application's transactions, and the scheduler may then start urgent work beside it. */
static void note_phase(bs_job *job, const char *phase)
{
    enum { MOMENT_MS = 1000 };
    const bool may_wait = strstr("capture catch_up swap settle", phase) != NULL;

    job->waiting_from_ms = may_wait ? bs_clock_ms() + job->spec->capture.grace_ms + MOMENT_MS : 0;
    bs_log(BS_DEBUG, job->spec->name, "phase %s", phase);
}

static void on_progress(void *context, const bs_phase *phase)
{
    bs_job *job = context;

    bs_progress_show(&job->bar, phase);
    if (job->phase != phase->name)
        note_phase(job, phase->name);
    job->phase = phase->name;
}

static void on_log(void *context, bs_level level, const char *message)
{
    const bs_job *job = context;

    /* Until the job has the lease, it may yet turn out to have nothing to do, and must then print
     * nothing. */
    if (level == BS_INFO && (!job->phase || strcmp(job->phase, "lease") == 0) && !shows_idle(job))
        return;
    bs_log(level, job->spec->name, "%s", message);
}

static void warn_once_of_no_room(bs_job *job)
{
    bs_error why;
    const bool no_room = !bs_admission_may_follow(&job->claim, &why);

    if (no_room && !job->told_of_no_room)
        bs_log(BS_WARNING, job->spec->name, "%s; %s", why.cause, why.remedy);
    job->told_of_no_room = no_room;
}

static void follow(bs_job *job)
{
    bs_claim_end_rebuild(&job->claim);
    job->following = true;
    bs_signals_wake();
    bs_follow(job->rebuild);
}

void bs_job_work(bs_job *job, bool may_park)
{
    const bs_rebuild_options options = {
        .forced = job->forced,
        .only_recheck = job->only_recheck && !job->forced,
        .dry_run = job->options->dry_run,
        .to_follow = would_follow(job),
        .may_park = may_park,
        .claim = &job->claim,
        .allow = job->options->allow,
        .stop = &job->stop,
        .observer = {.progress = on_progress, .log = on_log, .owner = job},
        .last_shape = &job->last_shape,
    };
    bs_report report;

    job->bar.name = job->spec->name;
    if (!job->rebuild) {
        job->phase = NULL;
        job->rebuild = bs_alloc(1, sizeof *job->rebuild, &report.error);
    }
    if (!job->rebuild) {
        bs_job_fail(job, &report.error);
        return;
    }

    const bool reported = bs_attempt_rebuild(job->spec, &options, job->rebuild, &report);
    bs_progress_end(&job->bar);
    warn_once_of_no_room(job);
    if (!reported) {
        job->result = job->rebuild->parked ? BS_JOB_PARKED : BS_JOB_DUE;
        bs_log(BS_DEBUG, job->spec->name, "waiting for %s",
               job->rebuild->parked ? "`grace`" : "room");
    } else {
        report_outcome(job, &report, true);
        job->claim.need = BS_FIRST_NEED;
        if (job->rebuild->session)
            follow(job);
        else if (report.outcome == BS_OUTCOME_REBUILT && job->spec->follow_ms > 0 && !options.forced
                 && !job->options->daemon)
            bs_log(BS_WARNING, job->spec->name,
                   "nothing follows this filter, since `follow` needs `bloomswap run --daemon`");
    }
    if (job->result != BS_JOB_PARKED)
        close_rebuild(job);
    bs_claim_release(&job->claim);
    job->following = false;
    job->waiting_from_ms = 0;
}
