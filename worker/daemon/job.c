#include "daemon/job.h"

#include <unistd.h>

#include "base/clock.h"
#include "daemon/polling.h"
#include "follow/follow.h"
#include "output/output.h"
#include "output/progress.h"
#include "output/report.h"
#include "output/text.h"

typedef struct {
    bs_job *job;
    bool daemon;
    bs_polling polling;
    bs_state memory;

    /* Of the present attempt. */
    bool asked_for;
    bool began;
    const char *phase; /* the last one logged, or "" */
    bs_progress bar;
    bs_report report;
} filter_run;

/* Cron mails whatever a job prints, so having nothing to do is told only to someone watching. */
static bool shows_idle(const filter_run *run)
{
    return run->daemon || run->job->options->verbose || isatty(STDOUT_FILENO);
}

static void show(const filter_run *run)
{
    const char *name = run->job->spec->name;
    const bs_outcome outcome = run->report.outcome;
    const bs_exit status = bs_exit_of_report(&run->report, run->asked_for);
    /* A failure that is being waited out has been told already. */
    const bool idle = outcome == BS_OUTCOME_NOT_DUE
                      || (outcome == BS_OUTCOME_BUSY && status == BS_EXIT_OK)
                      || (outcome == BS_OUTCOME_RECHECKED && run->report.restored == 0);
    bs_buffer text = {0};

    if (run->job->options->json) {
        bs_output_json(bs_report_json(&run->report, name));
    } else if (!idle || shows_idle(run)) {
        bs_report_describe(&run->report, &text);
        bs_output_result(name, &text);
    }
    if (status != BS_EXIT_OK && !idle)
        bs_log_error(name, &run->report.error);
}

static bool should_log(filter_run *run)
{
    /* A poll that a reload or a shutdown cut short is no failure of the filter's. */
    if (run->job->stop && !run->began)
        return false;
    return bs_polling_should_log(&run->polling, &run->report, bs_clock_ms());
}

static void on_report(filter_run *run, const bs_report *report)
{
    bs_progress_end(&run->bar);
    run->report = *report;
    /* A forced rebuild stays owed while it cannot reach the filter. */
    if (report->outcome != BS_OUTCOME_BUSY && report->error.kind != BS_ERR_CONNECTION)
        run->job->forced = false;
    if (!run->daemon || should_log(run))
        show(run);
    bs_job_release_slot(run->job);
}

static void on_progress(void *context, const bs_phase *phase)
{
    filter_run *run = context;

    bs_progress_show(&run->bar, phase);
    if (run->phase != phase->name)
        bs_log(BS_DEBUG, run->job->spec->name, "phase %s", phase->name);
    run->phase = phase->name;
}

static void on_log(void *context, bs_level level, const char *message)
{
    const filter_run *run = context;

    /* Until the lease is won, the run may yet turn out to be idle. */
    if (level == BS_INFO && (!run->phase[0] || strcmp(run->phase, "lease") == 0)
        && !shows_idle(run))
        return;
    bs_log(level, run->job->spec->name, "%s", message);
}

static void report_never_began(filter_run *run)
{
    bs_report report = {.outcome = BS_OUTCOME_FAILED};

    bs_error_set(&report.error, BS_ERR_CANCELLED, "run it again",
                 "asked to stop before the rebuild began");
    on_report(run, &report);
}

/* Always ends with a report. */
static void attempt(filter_run *run)
{
    bs_job *job = run->job;
    const bs_rebuild_options options = {
        .forced = job->forced,
        .dry_run = job->options->dry_run,
        .to_follow = run->daemon && job->spec->follow_ms > 0,
        .allow = job->options->allow,
        .stop = &job->stop,
        .observer = {.progress = on_progress, .log = on_log, .owner = run},
        .memory = &run->memory,
    };
    bs_rebuild rebuild;
    bs_report report;

    run->asked_for = options.forced;
    run->began = false;
    run->phase = "";
    run->bar.name = job->spec->name;
    if (!options.forced && !options.dry_run && !bs_attempt_is_due(job->spec, &options, &report)) {
        on_report(run, &report);
        return;
    }
    run->began = bs_job_take_slot(job);
    if (!run->began) {
        report_never_began(run);
        return;
    }
    report = bs_attempt_rebuild(job->spec, &options, &rebuild);
    on_report(run, &report);
    if (rebuild.session)
        bs_follow(&rebuild);
    else if (report.outcome == BS_OUTCOME_REBUILT && job->spec->follow_ms > 0 && !run->asked_for)
        bs_log(BS_WARNING, job->spec->name,
               "nothing follows this filter, since `follow` needs `bloomswap run --daemon`");
}

bs_exit bs_job_run_once(bs_job *job)
{
    filter_run run = {.job = job};

    attempt(&run);
    return bs_exit_of_report(&run.report, run.asked_for);
}

bs_exit bs_job_run_forever(bs_job *job)
{
    filter_run run = {.job = job, .daemon = true};
    int64_t wait_ms;

    do {
        attempt(&run);
        wait_ms = bs_polling_wait_ms(&run.polling, &run.report, bs_clock_wall_ms());
        if (!job->stop)
            bs_log(BS_DEBUG, job->spec->name, "%s; asking again in %s",
                   bs_outcome_names[run.report.outcome],
                   bs_label_seconds((double)wait_ms / 1000).text);
    } while (bs_job_sleep(job, wait_ms));
    return BS_EXIT_OK;
}
