/* A thread for each filter, and the slots that limit how many of them rebuild at once. All the
 * locking of a run is here. */
#ifndef BS_DAEMON_POOL_H
#define BS_DAEMON_POOL_H

#include "cli/args.h"
#include "config/config.h"
#include "output/exit.h"

typedef struct bs_crew bs_crew;

/* What one thread is to do. */
typedef struct {
    const bs_args *args;
    const bs_spec *spec;
    atomic_bool forced; /* a rebuild is owed, due or not; the thread clears this */
    atomic_bool stop;
} bs_job;

typedef bs_exit bs_work(bs_job *job);

/* For the main thread. */

/* Borrows args. Each thread runs `work`, then calls `ended`. */
bs_crew *bs_crew_new(const bs_args *args, bs_work *work, void (*ended)(void), bs_error *err);
/* Stops every thread and waits for it. Accepts NULL. */
void bs_crew_free(bs_crew *crew);

/* Starts the filters that the arguments select, or none. Borrows config. */
bool bs_crew_start(bs_crew *crew, const bs_config *config, bs_error *err);
/* Replaces every thread with one under a new config, or changes nothing. A rebuild in flight
 * finishes first, unless its filter is gone. Takes config, even on failure. */
bool bs_crew_switch(bs_crew *crew, bs_config *config, bs_error *err);
void bs_crew_stop(bs_crew *crew);

/* Releases the threads that have ended, and returns how many remain. */
size_t bs_crew_reap(bs_crew *crew);
/* The worst status of the threads reaped so far. */
bs_exit bs_crew_status(const bs_crew *crew);

/* For a job's own thread. The waits return false once the job is to stop. */

/* Slots go to jobs in the order in which they asked; those forced at the start come first. */
bool bs_job_take_slot(bs_job *job);
/* Does nothing if the job holds none. */
void bs_job_release_slot(bs_job *job);
bool bs_job_sleep(bs_job *job, int64_t ms);

#endif
