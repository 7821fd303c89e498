/* Waits that keep other things alive. A lease must be renewed, and an open transaction kept busy,
 * while their thread waits for something else. The waiting thread does that itself, at short
 * intervals. A separate thread would go on doing it for a worker that hangs. */
#ifndef BS_RUNTIME_WAIT_H
#define BS_RUNTIME_WAIT_H

#include "base/clock.h"
#include "runtime/context.h"

/* One thing to keep alive. Its owner sets `run`, `owner` and `connection`, and starts the rest as
 * 0. */
typedef struct bs_keepalive {
    /* This is called very often, and should do its work only when that is due. If it fails, the
     * wait fails. */
    bool (*run)(void *owner, bs_error *err);
    void *owner;
    /* The connection that `run` uses. A wait on that same connection does not call `run`. */
    const void *connection;
    bool running; /* true during `run`, so that its own waits do not call it again */
    struct bs_keepalive *next;
} bs_keepalive;

/* What one thread attends to while it waits. The caller sets `context`, and starts the rest as
 * 0. */
typedef struct {
    bs_context *context;
    bs_keepalive *keepalives;
    int64_t idle_us; /* how long the thread has slept or waited for locks so far */
} bs_waiter;

/* Borrows the keep-alive until it is removed. Removing one that was never added does nothing. */
void bs_keepalive_add(bs_waiter *waiter, bs_keepalive *keepalive);
void bs_keepalive_remove(bs_waiter *waiter, const bs_keepalive *keepalive);

/* Checks the context, then runs the keep-alives. Every wait and every long loop calls this at least
 * every BS_TICK_MS, with the connection that it waits on, or NULL. A NULL waiter does nothing. */
bool bs_wait_tick(bs_waiter *waiter, const void *connection, bs_error *err);
/* Sleeps, and calls bs_wait_tick meanwhile, at least once. */
bool bs_wait_sleep(bs_waiter *waiter, int64_t ms, bs_error *err);

#endif
