#include "runtime/blocking_call.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "runtime/thread.h"

typedef struct {
    bs_blocking_call_fn *work, *discard;
    void *task;
    atomic_bool released; /* the work has ended, or the caller has stopped waiting for it */
} call;

/* The working thread calls this when the work ends, and the caller does if it stops waiting.
 * Whichever comes second discards the task. */
static void release(call *self)
{
    if (atomic_exchange(&self->released, true)) {
        self->discard(self->task);
        free(self);
    }
}

static void *run(void *argument)
{
    call *self = argument;

    self->work(self->task);
    release(self);
    return NULL;
}

/* Waits up to BS_TICK_MS for the thread to end, and joins it if it does. */
static bool join_within_tick(pthread_t thread)
{
    const struct timespec end = bs_timespec_of_ms(bs_clock_ms() + BS_TICK_MS);

    return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &end) == 0;
}

static bool await(pthread_t thread, bs_call_limits limits, bs_error *err)
{
    const int64_t deadline_ms = bs_clock_ms() + limits.timeout_ms;

    /* The thread is checked once more after the deadline, since it may be this process that was
     * frozen. */
    for (bool late = false; !join_within_tick(thread); late = bs_clock_ms() > deadline_ms) {
        if (limits.check && !limits.check(limits.owner, err))
            return false;
        if (late && limits.timeout_ms > 0)
            return bs_fail(err, BS_ERR_CONNECTION, "check the network",
                           "timed out after %" PRId64 " ms", limits.timeout_ms);
    }
    return true;
}

bool bs_blocking_call(bs_blocking_call_fn *work, bs_blocking_call_fn *discard, void *task,
                      bs_call_limits limits, bs_error *err)
{
    call *self = bs_alloc(1, sizeof *self, err);
    pthread_t thread;

    if (self)
        *self = (call){.work = work, .discard = discard, .task = task};
    if (!self || !bs_thread_start(&thread, run, self, err)) {
        discard(task);
        free(self);
        return false;
    }
    if (!await(thread, limits, err)) {
        pthread_detach(thread);
        release(self);
        return false;
    }
    free(self);
    return true;
}
