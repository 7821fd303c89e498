/* Asks the Sentinels where the primary is, and subscribes to their failover events. */
#ifndef BS_REDIS_SENTINEL_H
#define BS_REDIS_SENTINEL_H

#include "redis/node.h"

typedef struct {
    const bs_settings *settings; /* borrowed; the caller sets this, and zeroes the rest */
    size_t preferred;            /* the index of the Sentinel to ask first */
    bs_node *listener; /* subscribed to failovers, at the one that answered last; or NULL */
    int64_t asked_ms;
} bs_sentinels;

/* Asks each in turn, until one answers. */
bool bs_sentinels_find(bs_sentinels *sentinels, bs_address *primary, bs_error *err);
/* Whether the last answer may be out of date. Never waits. */
bool bs_sentinels_are_stale(const bs_sentinels *sentinels);
void bs_sentinels_close(bs_sentinels *sentinels);

#endif
