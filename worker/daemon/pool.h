/* A thread for each filter, and the slots that limit how many of them rebuild at once. All the
 * locking of a run is here. */
#ifndef BS_DAEMON_POOL_H
#define BS_DAEMON_POOL_H

#include "config/config.h"
#include "output/exit.h"

typedef struct bs_pool bs_pool;

/* What the command line asks of every job. */
typedef struct {
    bool daemon, dry_run;
    bool rebuild_all;
    bs_words rebuild; /* these filters, due or not */
    bs_guard_set allow;
    bool json, verbose;
} bs_job_options;

/* What one thread is to do. */
typedef struct {
    const bs_job_options *options;
    const bs_spec *spec;
    atomic_bool forced; /* a rebuild is owed, due or not; the thread clears this */
    atomic_bool stop;
} bs_job;

typedef bs_exit bs_job_function(bs_job *job);

/* For the main thread. */

/* Borrows options. Each thread runs `work`, then calls bs_signals_wake. */
bs_pool *bs_pool_new(const bs_job_options *options, bs_job_function *work, bs_error *err);
/* Stops every thread, waits for it, frees the pool, and returns the worst status of any job.
 * Accepts NULL. */
bs_exit bs_pool_close(bs_pool *pool);

/* Starts the filters that the options select, or none. Borrows config. */
bool bs_pool_start(bs_pool *pool, const bs_config *config, bs_error *err);
/* Replaces every thread with one under a new config, or changes nothing. A rebuild in flight
 * finishes first, unless its filter is gone. Takes config, even on failure. */
bool bs_pool_switch(bs_pool *pool, bs_config *config, bs_error *err);
void bs_pool_stop(bs_pool *pool);

/* Releases the threads that have ended, and returns how many remain. */
size_t bs_pool_reap(bs_pool *pool);

/* For a job's own thread. The waits return false once the job is to stop. */

/* Slots go to jobs in the order in which they asked; those forced at the start come first. */
bool bs_job_take_slot(bs_job *job);
/* Does nothing if the job holds none. */
void bs_job_release_slot(bs_job *job);
bool bs_job_sleep(bs_job *job, int64_t ms);

#endif
