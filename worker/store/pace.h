/* Slows an upload down, so that it obeys its rate limit, does not outrun the replicas, and sends
 * nothing while a worker's MONITOR is open. */
#ifndef BS_STORE_PACE_H
#define BS_STORE_PACE_H

#include "store/nodes.h"

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    bs_store *store;
    bs_nodes *nodes;         /* pacing lowers their count of replicas if one stops answering */
    uint64_t rate;           /* bytes a second; 0: no limit */
    int64_t monitor_wait_ms; /* the longest wait for a monitor to close; 0: do not check */

    /* Only pace.c writes these. */
    bool ignores_monitors; /* a wait for a monitor has failed, so there are no more */
    int64_t started_ms;
    uint64_t bytes;
} bs_pace;

/* Waits until no monitor is open on a shard's node. Call it before each window of writes, with no
 * command queued. Redis spells each write out for a monitor, which stalls it for a tenth of a
 * second a megabyte. */
bool bs_pace_await_monitors(bs_pace *pace, uint32_t shard, bs_error *err);
/* Call after each window of writes to a shard; returns when the next may go. */
bool bs_pace_wait(bs_pace *pace, uint32_t shard, size_t bytes, bs_error *err);

#endif
