/* A connection of its own to the node of a filter's key, on which Redis reports each command. */
#ifndef BS_STORE_MONITOR_H
#define BS_STORE_MONITOR_H

#include "redis_server/watch.h"
#include "store/store.h"

typedef struct bs_monitor bs_monitor;

/* The most memory that Redis spends on a monitor that has stopped reading. Fails if that has no
 * limit. */
bool bs_monitor_read_limit(bs_store *store, uint64_t *bytes, bs_error *err);

/* Monitors the key's node, if it has that limit. Sets up `watch`, which it borrows. */
bs_monitor *bs_monitor_open(bs_store *store, bs_watch *watch, bs_error *err);
/* Accepts NULL. */
void bs_monitor_close(bs_monitor *self);

/* Gives the watch the lines that have come, and waits for those up to this step of the lease. */
bool bs_monitor_read(bs_monitor *self, int64_t step, bs_error *err);

/* Whether any worker monitors a shard's node, or is about to. */
bool bs_monitor_is_open(bs_store *store, uint32_t shard, bool *open, bs_error *err);

#endif
