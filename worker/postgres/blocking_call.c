#include "postgres/blocking_call.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"

typedef struct {
    bs_blocking_call_fn *work, *discard;
    void *task;
    bool finished, abandoned;
} job;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t some_job_finished = PTHREAD_COND_INITIALIZER;

static void *run_job(void *argument)
{
    job *self = argument;

    self->work(self->task);
    pthread_mutex_lock(&lock);
    self->finished = true;
    bool abandoned = self->abandoned;
    pthread_cond_broadcast(&some_job_finished);
    pthread_mutex_unlock(&lock);
    if (abandoned) {
        self->discard(self->task);
        free(self);
    }
    return NULL;
}

/* Waits for one tick at most. If the job is still running then and `last` is set, it is left to
 * clean up after itself. */
static bool has_finished(job *self, bool last)
{
    int64_t until_ms = bs_clock_wall_ms() + BS_TICK_MS;
    struct timespec until = {.tv_sec = until_ms / 1000, .tv_nsec = until_ms % 1000 * 1000000};

    pthread_mutex_lock(&lock);
    while (!self->finished && !last
           && pthread_cond_timedwait(&some_job_finished, &lock, &until) == 0) {
    }
    bool finished = self->finished;
    self->abandoned = last && !finished;
    pthread_mutex_unlock(&lock);
    return finished;
}

bool bs_blocking_call(bs_blocking_call_fn *work, bs_blocking_call_fn *discard, void *task,
                      int64_t timeout_ms, bs_waiter *waiter, bs_error *err)
{
    const int64_t deadline = bs_clock_ms() + timeout_ms;
    job *self = bs_alloc(1, sizeof *self, err);
    pthread_t thread;
    bool wanted = true;

    if (self)
        *self = (job){.work = work, .discard = discard, .task = task};
    if (!self || pthread_create(&thread, NULL, run_job, self) != 0) {
        free(self);
        discard(task);
        return bs_fail(err, BS_ERR_FAILED, "raise the limit on memory or on processes",
                       "cannot start a thread");
    }
    while (!has_finished(self, !wanted)) {
        if (!wanted) {
            pthread_detach(thread);
            return false;
        }
        wanted = bs_wait_tick(waiter, NULL, err);
        if (wanted && timeout_ms > 0 && bs_clock_ms() > deadline)
            wanted = bs_fail(err, BS_ERR_CONNECTION, "check the network and the server",
                             "PostgreSQL did not answer in time");
    }
    pthread_join(thread, NULL);
    free(self);
    if (!wanted)
        discard(task);
    return wanted;
}
