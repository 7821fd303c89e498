/* Threads, and waits that a change of the wall clock cannot disturb. */
#ifndef BS_RUNTIME_THREAD_H
#define BS_RUNTIME_THREAD_H

#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

bool bs_thread_start(pthread_t *thread, void *(*run)(void *), void *context, bs_error *err);

/* Returns false once bs_clock_us has reached `end_us`. */
bool bs_cond_wait(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t end_us);

#endif
