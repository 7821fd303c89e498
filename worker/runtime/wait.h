/* Waiting without going silent. A lease and an open transaction must be kept alive while their
 * thread waits for something else. That thread does it, between two looks at what it waits for: a
 * thread of their own would keep them alive for a worker that hangs. */
#ifndef BS_RUNTIME_WAIT_H
#define BS_RUNTIME_WAIT_H

#include "base/clock.h"
#include "runtime/context.h"

/* Set the first three and leave the rest 0. */
typedef struct bs_keepalive {
    /* Called very often, and does its work only when that is due. False ends the wait. */
    bool (*run)(void *owner, bs_error *err);
    void *owner;
    const void *connection; /* that it uses: a wait on that connection does not run it */
    bool running;           /* nor do its own waits */
    struct bs_keepalive *next;
} bs_keepalive;

/* What one thread attends to while it waits. Set the context and leave the rest 0. */
typedef struct {
    bs_context *context;
    bs_keepalive *keepalives;
    int64_t idle_us; /* the time so far in which it slept or waited for a lock */
} bs_waiter;

/* Borrows the keep-alive until it is removed. Removing one that was never added does nothing. */
void bs_keepalive_add(bs_waiter *waiter, bs_keepalive *keepalive);
void bs_keepalive_remove(bs_waiter *waiter, const bs_keepalive *keepalive);

/* Checks the context, then runs the keep-alives. Every wait and every long loop calls this at least
 * every BS_TICK_MS, with the connection that it waits on, or NULL. A NULL waiter does nothing. */
bool bs_wait_tick(bs_waiter *waiter, const void *connection, bs_error *err);
/* Ticks at least once. */
bool bs_wait_sleep(bs_waiter *waiter, int64_t ms, bs_error *err);

#endif
