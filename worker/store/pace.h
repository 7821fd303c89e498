/* Keeps an upload under its rate limit, no faster than the replicas can follow, and out of the
 * sight of a monitor. */
#ifndef BS_STORE_PACE_H
#define BS_STORE_PACE_H

#include "store/nodes.h"

/* Set the first four and leave the rest 0. */
typedef struct {
    bs_store *store;
    bs_nodes *nodes;         /* a replica that stops answering is struck from its count */
    uint64_t rate;           /* bytes a second; 0: no limit */
    int64_t monitor_wait_ms; /* the longest wait for a monitor to close; 0: none is looked for */
    bool ignores_monitors;   /* once such a wait has come to nothing */
    int64_t started_ms;
    uint64_t bytes;
} bs_pace;

/* Call before each window of writes to a shard, with nothing queued. Redis spells out each write
 * for a monitor, and stalls for a tenth of a second a megabyte. */
bool bs_pace_await_monitors(bs_pace *pace, uint32_t shard, bs_error *err);
/* Call after each window of writes to a shard; returns when the next may go. */
bool bs_pace_wait(bs_pace *pace, uint32_t shard, size_t bytes, bs_error *err);

#endif
