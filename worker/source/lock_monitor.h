/* Watches, from a connection of its own, for sessions that wait behind the scan's locks. An ALTER
 * TABLE that queues there makes the whole application queue behind it. Private to worker/source. */
#ifndef BS_SOURCE_LOCK_MONITOR_H
#define BS_SOURCE_LOCK_MONITOR_H

#include "postgres/pg.h"

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    const bs_pg *beside; /* a connection to the server that is being scanned */
    bs_waiter *waiter;

    /* Only lock_monitor.c uses these. */
    bs_keepalive keepalive;
    bs_buffer pids; /* of the scan's backends, comma-separated */
    bs_pg *pg;
    int64_t next_poll_ms;
    bool query_sent, given_up;
} bs_lock_monitor;

/* Starts to watch the backend that runs pg's current transaction. From now on, if that backend
 * blocks another session, the waiter's next wait fails. That ends the scan, and frees its locks. */
bool bs_lock_monitor_add(bs_lock_monitor *monitor, bs_pg *pg, bs_error *err);
void bs_lock_monitor_end(bs_lock_monitor *monitor);

#endif
