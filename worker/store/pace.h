/* Keeps an upload under its rate limit, and no faster than the replicas can follow. */
#ifndef BS_STORE_PACE_H
#define BS_STORE_PACE_H

#include "store/nodes.h"

/* Set the first three and leave the rest 0. */
typedef struct {
    bs_store *store;
    bs_nodes *nodes; /* a replica that stops answering is struck from its count */
    uint64_t rate;   /* bytes a second; 0: no limit */
    int64_t started_ms;
    uint64_t bytes;
} bs_pace;

/* Call after each window of writes to a shard; returns when the next may go. */
bool bs_pace_wait(bs_pace *pace, uint32_t shard, size_t bytes, bs_error *err);

#endif
