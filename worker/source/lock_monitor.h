/* Watches, from a connection of its own, for sessions that wait behind the scan's locks. An ALTER
 * TABLE that queues there makes the whole application queue behind it. Private to worker/source. */
#ifndef BS_SOURCE_LOCK_MONITOR_H
#define BS_SOURCE_LOCK_MONITOR_H

#include "postgres/pg.h"

/* Set the first two and leave the rest 0. */
typedef struct {
    const bs_pg *beside; /* a connection to the server that is being scanned */
    bs_waiter *waiter;
    bs_keepalive keepalive;
    bs_buffer pids; /* of the scan's backends, comma-separated */
    bs_pg *pg;
    int64_t next_poll_ms;
    bool query_sent, given_up;
} bs_lock_monitor;

/* Adds the backend that runs pg's current transaction. From now on, any of the waiter's waits fails
 * if the scan should give way. */
bool bs_lock_monitor_add(bs_lock_monitor *monitor, bs_pg *pg, bs_error *err);
void bs_lock_monitor_end(bs_lock_monitor *monitor);

#endif
