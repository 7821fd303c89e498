/* Starts a thread, or fills an error that says why it could not. */
#ifndef BS_RUNTIME_THREAD_H
#define BS_RUNTIME_THREAD_H

#include <pthread.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"

bool bs_thread_start(pthread_t *thread, void *(*run)(void *), void *context, bs_error *err);

/* A time or a duration in milliseconds, in the form that the timed waits of libc take. */
static inline struct timespec bs_timespec_of_ms(int64_t ms)
{
    return (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
}

#endif
