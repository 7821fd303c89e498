#include "daemon/task.h"

#include <stdlib.h>

#include "daemon/signals.h"
#include "runtime/thread.h"

bs_task *bs_task_new(bs_task_kind kind, size_t most_jobs, bs_error *err)
{
    bs_task *task = bs_alloc(1, sizeof *task + most_jobs * sizeof(bs_job *), err);

    if (task)
        task->kind = kind;
    return task;
}

static void end(bs_task *task)
{
    task->ended = true;
    bs_signals_wake();
}

static void *run(void *context)
{
    bs_task *task = context;

    if (task->kind == BS_TASK_POLL)
        bs_jobs_poll(task->jobs, task->count, &task->stop);
    else if (task->kind == BS_TASK_WORK)
        bs_job_work(task->jobs[0], task->may_park);
    else
        for (size_t i = 0; i < task->count; i++)
            bs_job_abandon(task->jobs[i]);
    end(task);
    return NULL;
}

void bs_task_start(bs_task *task)
{
    bs_error err;

    task->has_thread = bs_thread_start(&task->thread, run, task, &err);
    if (task->has_thread)
        return;
    for (size_t i = 0; i < task->count; i++)
        bs_job_fail(task->jobs[i], &err);
    end(task);
}

void bs_task_free(bs_task *task)
{
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    free(task);
}
