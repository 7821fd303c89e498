#include "runtime/thread.h"

#include <string.h>

/* The default follows `ulimit -s`, which may be too little for libpq and OpenSSL. */
enum { STACK_BYTES = 2 << 20 };

bool bs_thread_start(pthread_t *thread, void *(*run)(void *), void *context, bs_error *err)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    const int problem = pthread_create(thread, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return !problem
           || bs_fail(err, BS_ERR_FAILED, "allow the process more threads and memory",
                      "cannot start a thread: %s", strerror(problem));
}
