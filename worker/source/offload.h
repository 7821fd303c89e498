/* libpq's connect and cancel block, and a rebuild must keep its lease and heed signals meanwhile.
 */
#ifndef BS_SOURCE_OFFLOAD_H
#define BS_SOURCE_OFFLOAD_H

#include "base/watch.h"

typedef void bs_offload_fn(void *task);

/* Runs work(task) on another thread and ticks the watch until it returns. On true, the task is the
 * caller's again. On false (the watch or the timeout, 0 for none, said to stop) it is not: it goes
 * to discard() as soon as the work ends. */
bool bs_offload(bs_offload_fn *work, bs_offload_fn *discard, void *task, int64_t timeout_ms,
                const bs_watch *watch, bs_error *err);

#endif
