#include "runtime/thread.h"

#include <string.h>

bool bs_thread_start(pthread_t *thread, void *(*run)(void *), void *context, bs_error *err)
{
    const int problem = pthread_create(thread, NULL, run, context);

    return !problem
           || bs_fail(err, BS_ERR_FAILED, "allow the process more threads and memory",
                      "cannot start a thread: %s", strerror(problem));
}
