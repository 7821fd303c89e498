#include <unistd.h>

#include "base/clock.h"
#include "cli/command.h"
#include "daemon/job.h"
#include "daemon/metrics_port.h"
#include "daemon/signals.h"
#include "output/output.h"

enum {
    IDLE_WAIT_MS = 60 * 1000,
    CLEAN_UP_SECONDS = 5,
    /* timeout(1) signals its child and then the whole group: one request that arrives twice. */
    ECHO_MS = 100,
};

static void reload(bs_crew *crew, bs_monitor *monitor, const char *path)
{
    bs_error err = {0};
    bs_config *config = bs_config_load(path, &err);

    if (config && bs_crew_switch(crew, config, &err)) {
        /* The next reap may free the old config, so the monitor must move on first. */
        if (!bs_monitor_serve(monitor, config, &err))
            bs_log_error(NULL, &err);
        bs_log(BS_INFO, NULL, "reloaded %s", path);
        return;
    }
    bs_error_prefix(&err, "keeping the old config");
    bs_log_error(NULL, &err);
}

/* Returns false if told to stop before the work was done. */
static bool supervise(bs_crew *crew, bs_monitor *monitor, const char *path, bool daemon)
{
    while (bs_crew_reap(crew) > 0 || daemon) {
        bs_event event = bs_events_wait(IDLE_WAIT_MS);

        if (event == BS_EVENT_STOP)
            return false;
        if (event == BS_EVENT_RELOAD)
            reload(crew, monitor, path);
    }
    return true;
}

/* Threads are still running, so this must not run exit handlers or free what they use. */
_Noreturn static void abandon(const char *why, bs_exit status)
{
    bs_log(BS_WARNING, NULL, "%s; exiting now, and leases will expire by themselves", why);
    _exit((int)status);
}

static void shut_down(bs_crew *crew, bs_monitor *monitor, bs_exit status)
{
    int64_t began_ms = bs_clock_ms();

    bs_events_exit_after(CLEAN_UP_SECONDS + 1, (int)status);
    bs_crew_stop(crew);
    bs_log(BS_INFO, NULL, "stopping");
    bs_monitor_close(monitor);
    while (bs_crew_reap(crew) > 0) {
        int64_t left_ms = began_ms + (int64_t)CLEAN_UP_SECONDS * 1000 - bs_clock_ms();

        if (left_ms <= 0)
            abandon("a server is holding up the clean-up", status);
        if (bs_events_wait(left_ms) == BS_EVENT_STOP && bs_clock_ms() - began_ms > ECHO_MS)
            abandon("told to stop again", status);
    }
}

static bs_exit run(const bs_args *args, const bs_config *config)
{
    bool daemon = bs_args_has(args, BS_FLAG_DAEMON);
    bs_exit status = BS_EXIT_OK;
    bs_monitor monitor = {0};
    bs_error err = {0};

    bs_events_open(daemon);
    if (daemon)
        bs_log(BS_INFO, NULL, "bloomswap %s started with %s", BS_VERSION, config->path);

    bs_crew *crew =
        bs_crew_new(args, daemon ? bs_job_run_forever : bs_job_run_once, bs_events_wake, &err);
    if (!crew || (daemon && !bs_monitor_serve(&monitor, config, &err))
        || !bs_crew_start(crew, config, &err)) {
        bs_monitor_close(&monitor);
        bs_crew_free(crew);
        return bs_command_fail(NULL, &err);
    }
    if (!supervise(crew, &monitor, config->path, daemon)) {
        status = daemon ? BS_EXIT_OK : BS_EXIT_FAILED;
        shut_down(crew, &monitor, status);
    }
    status = bs_exit_worst(status, bs_crew_status(crew));
    bs_crew_free(crew);
    return status;
}

const bs_command bs_command_run = {
    .name = "run",
    .summary = "rebuild what is due, then exit (the default)",
    .details = "Rebuilds each filter that is due, then exits. Off a terminal it prints nothing\n"
               "when nothing is due, so one crontab line can run it every minute.\n"
               "SIGTERM and SIGINT cancel the work and clean up. SIGHUP makes the daemon load\n"
               "its config again.\n",
    .flags = 1U << BS_FLAG_REBUILD | 1U << BS_FLAG_REBUILD_ALL | 1U << BS_FLAG_DAEMON
             | 1U << BS_FLAG_DRY_RUN | 1U << BS_FLAG_ALLOW,
    .run = run,
};
