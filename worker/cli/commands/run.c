#include "cli/command.h"
#include "daemon/supervisor.h"
#include "runtime/startup.h"

static bs_exit run(const bs_args *args, const bs_config *config)
{
    const bs_job_options options = {
        .daemon = bs_args_has(args, BS_FLAG_DAEMON),
        .dry_run = bs_args_has(args, BS_FLAG_DRY_RUN),
        .rebuild_all = bs_args_has(args, BS_FLAG_REBUILD_ALL),
        .rebuild = args->rebuild,
        .allow = args->allow,
        .json = bs_args_has(args, BS_FLAG_JSON),
        .verbose = bs_args_has(args, BS_FLAG_VERBOSE),
    };

    bs_startup_ends_ms = bs_clock_ms() + BS_STARTUP_MS;
    return bs_supervisor_run(&options, config);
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
