/* A MONITOR connection to the node that holds a filter's key. Redis reports on it each command that
 * it runs. */
#ifndef BS_STORE_MONITOR_H
#define BS_STORE_MONITOR_H

#include "redis_server/watch.h"
#include "store/store.h"

typedef struct bs_monitor bs_monitor;

/* Finds the most memory that Redis would spend on a monitor that has stopped reading. Fails if the
 * server sets no limit on that. */
bool bs_monitor_read_limit(bs_store *store, uint64_t *bytes, bs_error *err);

/* Starts to monitor the key's node, and fails if that node has no such limit. Initialises `watch`,
 * and borrows it. */
bs_monitor *bs_monitor_open(bs_store *store, bs_watch *watch, bs_error *err);
/* Accepts NULL. */
void bs_monitor_close(bs_monitor *self);

/* Passes the lines that have come to the watch. First waits until the line of the lease's numbered
 * write `step` has come; pass 0 for no wait. */
bool bs_monitor_read(bs_monitor *self, int64_t step, bs_error *err);

/* Whether any worker monitors a shard's node, or is about to. */
bool bs_monitor_is_open(bs_store *store, uint32_t shard, bool *open, bs_error *err);

#endif
