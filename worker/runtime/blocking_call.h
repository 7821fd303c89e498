/* Runs a call that blocks, such as a DNS lookup, on another thread. The caller can then renew its
 * lease while it waits, and can stop waiting. */
#ifndef BS_RUNTIME_BLOCKING_CALL_H
#define BS_RUNTIME_BLOCKING_CALL_H

#include <stdint.h>

#include "base/error.h"

typedef void bs_blocking_call_fn(void *task);

typedef struct {
    int64_t timeout_ms; /* 0 for none */
    /* Called every BS_TICK_MS, unless it is NULL. If it fails, the wait ends. */
    bool (*check)(void *owner, bs_error *err);
    void *owner;
} bs_call_limits;

/* Runs work(task) on another thread, and waits until it returns. On success the caller owns the
 * task again. On failure the caller must not touch the task, which is passed to discard() as soon
 * as the work is no longer using it. */
bool bs_blocking_call(bs_blocking_call_fn *work, bs_blocking_call_fn *discard, void *task,
                      bs_call_limits limits, bs_error *err);

#endif
