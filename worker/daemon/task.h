/* A task is a thread that does one thing for some jobs, and then wakes the main thread. Tasks exist
 * so that the scheduler itself never waits for a server. */
#ifndef BS_DAEMON_TASK_H
#define BS_DAEMON_TASK_H

#include <pthread.h>

#include "daemon/job.h"

typedef enum {
    BS_TASK_POLL,    /* polls filters that share a Redis */
    BS_TASK_WORK,    /* rebuilds, rechecks or follows one filter */
    BS_TASK_ABANDON, /* cancels parked rebuilds */
} bs_task_kind;

typedef struct bs_task {
    bs_task_kind kind;
    bool may_park;    /* lets the rebuild of a BS_TASK_WORK park; set before the start */
    atomic_bool stop; /* set to cut a BS_TASK_POLL short */
    atomic_bool ended;
    struct bs_task *next; /* in the scheduler's list of tasks */

    bool has_thread; /* only task.c uses this and `thread` */
    pthread_t thread;

    size_t count; /* of jobs */
    bs_job *jobs[];
} bs_task;

/* Makes a task with room for `most_jobs`. The caller appends them before it starts the task. */
bs_task *bs_task_new(bs_task_kind kind, size_t most_jobs, bs_error *err);
/* If no thread can be started, the task's jobs fail and it ends at once. */
void bs_task_start(bs_task *task);
/* Waits for the task to end, and frees it. */
void bs_task_free(bs_task *task);

#endif
