/* One filter in a run: the polls of it, its rebuilds, and what is reported of each. The scheduler
 * hands a job to one thread at a time, and decides what comes next from how that ended. */
#ifndef BS_DAEMON_JOB_H
#define BS_DAEMON_JOB_H

#include "config/config.h"
#include "daemon/polling.h"
#include "output/exit.h"
#include "output/progress.h"
#include "store/batch.h"

/* What the command line asks of every job. */
typedef struct {
    bool daemon, dry_run;
    bool rebuild_all;
    bs_words rebuild; /* these filters, due or not */
    bs_guard_set allow;
    bool json, verbose;
} bs_job_options;

typedef enum {
    BS_JOB_REPORTED, /* the daemon is to poll it again after `wait_ms` */
    BS_JOB_DUE,      /* it needs a worker, and room in the budget */
    BS_JOB_PARKED,   /* it needs them again when its rebuild says */
} bs_job_result;

/* Set the first four and zero the rest. */
typedef struct {
    const bs_job_options *options;
    const bs_spec *spec;
    bs_claim claim;
    atomic_bool forced; /* a rebuild is owed, due or not; the job clears this */
    atomic_bool stop;

    bs_job_result result;
    int64_t wait_ms;
    bs_exit status;        /* of the last report */
    atomic_bool following; /* it has kept its thread, and no longer counts as a rebuild */
    bool is_urgent;        /* rows may be absent until its work is done */
    /* From this time on, its rebuild is only waiting for others' transactions; or 0. */
    atomic_int_least64_t waiting_from_ms;
    bs_rebuild *rebuild; /* while it is at work or parked */

    /* Only job.c uses the rest. */
    bs_polling polling;
    bs_last_shape last_shape;
    bool only_recheck; /* is due, as the last poll found */
    bs_transcript transcript;
    bool told_of_no_room;
    const char *phase; /* the last one logged, or NULL */
    bs_progress bar;
} bs_job;

void bs_job_free(bs_job *job);

/* Asks Redis alone which of these are due, and reports the others. */
void bs_jobs_poll(bs_job *const *jobs, size_t count, const atomic_bool *stop);

/* Once its claim is taken: rebuilds, or goes on after parking. It then follows if it can, after a
 * call of bs_signals_wake, and gives the claim back. */
void bs_job_work(bs_job *job, bool may_park);
/* Undoes what a parked job has begun, which leaves it due. */
void bs_job_abandon(bs_job *job);
/* Reports that it could not begin, or go on. */
void bs_job_fail(bs_job *job, const bs_error *err);

#endif
