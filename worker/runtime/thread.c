#include "runtime/thread.h"

#include <string.h>
#include <time.h>

/* musl's default is 128 kB, too little for libpq and OpenSSL. */
enum { STACK_BYTES = 2 * 1024 * 1024 };

bool bs_thread_start(pthread_t *thread, void *(*run)(void *), void *context, bs_error *err)
{
    pthread_attr_t attributes;
    char reason[128];

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int problem = pthread_create(thread, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return !problem
           || bs_fail(err, BS_ERR_FAILED, "allow the process more threads and memory",
                      "cannot start a thread: %s", strerror_r(problem, reason, sizeof reason));
}

void bs_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t monotonic;

    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool bs_cond_wait(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t end_us)
{
    struct timespec end = {.tv_sec = end_us / 1000000, .tv_nsec = end_us % 1000000 * 1000};

    return pthread_cond_timedwait(cond, lock, &end) == 0;
}
