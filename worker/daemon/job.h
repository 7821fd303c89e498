/* A job is one filter in a run. It polls the filter, which means that it asks Redis whether work is
 * due. It also does that work, and prints the reports. The scheduler hands a job to one thread at a
 * time, and decides from the job's `result` what comes next. */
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
    bs_words rebuild; /* the filters to rebuild even if they are not due */
    bs_guard_set allow;
    bool json, verbose;
} bs_job_options;

typedef enum {
    BS_JOB_REPORTED, /* it has reported, and the daemon polls it again after `wait_ms` */
    BS_JOB_DUE,      /* it waits for a work thread, and for room in the budget */
    BS_JOB_PARKED,   /* its rebuild waits out `grace` without a thread, and then needs one */
} bs_job_result;

typedef struct {
    /* The job's owner sets this group of fields, and starts the others as 0. */
    const bs_job_options *options;
    const bs_spec *spec;
    bs_claim claim;
    /* The user asked for a rebuild, due or not. The job clears this once it has tried. */
    atomic_bool forced;
    atomic_bool stop;

    /* The job sets this group, for the scheduler to read. */
    bs_job_result result;
    int64_t wait_ms;
    bs_exit status; /* of the last report */
    /* True while the job's thread follows the filter, and so does not count as a work thread. */
    atomic_bool following;
    bool only_recheck; /* the last poll found a recheck due, and no rebuild */
    bool is_urgent;    /* the filter may lack members until this work is done */
    /* If the rebuild is still in its present phase at this time, it is only waiting for the
     * application's transactions. It is 0 in a phase that does not wait for them. */
    atomic_int_least64_t waiting_from_ms;
    /* NULL unless the job is at work or parked. */
    bs_rebuild *rebuild;

    /* Only job.c uses the rest. */
    bs_polling polling;
    bs_last_shape last_shape;
    bs_transcript transcript;
    bool told_of_no_room;
    const char *phase; /* the last one logged, or NULL */
    bs_progress bar;
} bs_job;

/* Asks Redis which of these jobs have work due, and sets their result to BS_JOB_DUE. The others
 * report their condition. PostgreSQL is not asked. */
void bs_jobs_poll(bs_job *const *jobs, size_t count, const atomic_bool *stop);

/* Rebuilds or rechecks the filter, or resumes a parked rebuild. The caller must have taken the
 * job's claim, and this gives it back. If the filter is to be followed, it then sets `following`,
 * wakes the main thread, and returns only when following ends. */
void bs_job_work(bs_job *job, bool may_park);
/* Cancels a parked rebuild. The job is then due again. */
void bs_job_abandon(bs_job *job);
/* Reports that the job could not begin or resume, and releases what it holds. */
void bs_job_fail(bs_job *job, const bs_error *err);

#endif
