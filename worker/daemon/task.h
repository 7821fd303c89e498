/* A thread that does one thing for some jobs, and then wakes the main thread. The scheduler itself
 * never waits for a server. */
#ifndef BS_DAEMON_TASK_H
#define BS_DAEMON_TASK_H

#include <pthread.h>

#include "daemon/job.h"

typedef enum {
    BS_TASK_POLL,    /* of filters of one Redis */
    BS_TASK_WORK,    /* on one filter */
    BS_TASK_ABANDON, /* for parked rebuilds */
} bs_task_kind;

typedef struct bs_task {
    bs_task_kind kind;
    bool may_park;    /* for work; set before it starts */
    atomic_bool stop; /* ends a poll */
    atomic_bool ended;
    bs_job **jobs;
    size_t count;
    struct bs_task *next; /* in its owner's list */

    size_t capacity;
    bool has_thread;
    pthread_t thread;
} bs_task;

/* Adds a job to the task, which is made first if it is NULL. */
bool bs_task_add(bs_task **task, bs_task_kind kind, bs_job *job, bs_error *err);
/* If it can have no thread, its jobs fail and it ends at once. */
void bs_task_start(bs_task *task);
/* Waits for it to end. */
void bs_task_free(bs_task *task);

#endif
