/* Decides when each filter is polled, and which of those that are due get one of `concurrency`
 * work threads. The scheduler runs on the main thread, so it needs no lock. Whatever waits for a
 * server runs in a task. */
#ifndef BS_DAEMON_SCHEDULER_H
#define BS_DAEMON_SCHEDULER_H

#include "daemon/job.h"

typedef struct bs_scheduler bs_scheduler;

/* Borrows the options and the config. Nothing starts before the first step. */
bs_scheduler *bs_scheduler_new(const bs_job_options *options, const bs_config *config,
                               bs_error *err);
/* Frees the scheduler, and returns the worst exit status of any job. Call it only before the first
 * step, or after a step has returned false. Accepts NULL. */
bs_exit bs_scheduler_close(bs_scheduler *self);

/* Collects the tasks that have ended, and starts those that can start. Returns false if no work is
 * left. Call it again after `wait_ms`, or as soon as bs_signals_wake is called. */
bool bs_scheduler_step(bs_scheduler *self, int64_t *wait_ms);

/* Switches to a new config. A rebuild that has begun finishes under the old one, unless its filter
 * is gone from the new one. The next step may free the old config.
 *
 * The scheduler owns `config` from now on. On failure it frees it, and carries on unchanged. */
bool bs_scheduler_switch(bs_scheduler *self, bs_config *config, bs_error *err);
/* Cancels all work. The caller must go on calling bs_scheduler_step until that work has cleaned
 * up. */
void bs_scheduler_stop(bs_scheduler *self);

#endif
