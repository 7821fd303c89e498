/* libpq's connect and cancel block, and a rebuild must keep its lease and be able to stop. */
#ifndef BS_POSTGRES_BLOCKING_CALL_H
#define BS_POSTGRES_BLOCKING_CALL_H

#include "runtime/wait.h"

typedef void bs_blocking_call_fn(void *task);

/* Runs work(task) on another thread and ticks the waiter until it returns. On true, the task is the
 * caller's again. On false (the waiter or the timeout, 0 for none, said to stop) it is not: it goes
 * to discard() as soon as the work ends. */
bool bs_blocking_call(bs_blocking_call_fn *work, bs_blocking_call_fn *discard, void *task,
                      int64_t timeout_ms, bs_waiter *waiter, bs_error *err);

#endif
