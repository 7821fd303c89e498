#include "postgres/blocking_call.h"

#include <stdlib.h>

#include "runtime/thread.h"

typedef struct {
    bs_blocking_call_fn *work, *discard;
    void *task;
    bool released; /* by one of the two threads */
    pthread_cond_t on_release;
} call;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void free_call(call *self)
{
    pthread_cond_destroy(&self->on_release);
    free(self);
}

/* The second thread to get here discards the task. A caller that takes the task back never does. */
static void release(call *self)
{
    pthread_mutex_lock(&lock);
    const bool last = self->released;
    self->released = true;
    pthread_cond_signal(&self->on_release);
    pthread_mutex_unlock(&lock);
    if (last) {
        self->discard(self->task);
        free_call(self);
    }
}

static void *run(void *argument)
{
    call *self = argument;

    self->work(self->task);
    release(self);
    return NULL;
}

/* Waits for one tick at most. */
static bool has_finished(call *self)
{
    pthread_mutex_lock(&lock);
    if (!self->released)
        (void)bs_cond_wait(&self->on_release, &lock, bs_clock_us() + BS_TICK_MS * INT64_C(1000));
    const bool finished = self->released;
    pthread_mutex_unlock(&lock);
    return finished;
}

static bool await(call *self, int64_t timeout_ms, bs_waiter *waiter, bs_error *err)
{
    const int64_t deadline_ms = bs_clock_ms() + timeout_ms;

    while (!has_finished(self)) {
        if (!bs_wait_tick(waiter, NULL, err))
            return false;
        if (timeout_ms > 0 && bs_clock_ms() > deadline_ms)
            return bs_fail(err, BS_ERR_CONNECTION, "check the network and the server",
                           "PostgreSQL did not answer in time");
    }
    return true;
}

bool bs_blocking_call(bs_blocking_call_fn *work, bs_blocking_call_fn *discard, void *task,
                      int64_t timeout_ms, bs_waiter *waiter, bs_error *err)
{
    call *self = bs_alloc(1, sizeof *self, err);
    pthread_t thread;

    if (!self) {
        discard(task);
        return false;
    }
    *self = (call){
        .work = work, .discard = discard, .task = task, .on_release = PTHREAD_COND_INITIALIZER};
    if (!bs_thread_start(&thread, run, self, err)) {
        discard(task);
        free_call(self);
        return false;
    }
    if (!await(self, timeout_ms, waiter, err)) {
        pthread_detach(thread);
        release(self);
        return false;
    }
    pthread_join(thread, NULL);
    free_call(self);
    return true;
}
