/* Reads what Redis knows of one filter: its state, its live key and the nodes that hold it. */
#ifndef BS_STORE_LIVE_H
#define BS_STORE_LIVE_H

#include "store/nodes.h"
#include "store/state.h"

typedef struct {
    bs_state state;
    bs_live live;
    bs_nodes nodes;
} bs_redis_view;

/* Reads the state and inspects the live key, but leaves `nodes` alone. `shards` is the number of
 * shards to assume if no live filter tells it. */
bool bs_live_read(bs_store *store, uint32_t shards, bs_redis_view *view, bs_error *err);

/* Reads the whole view. It also marks the filter as partial if it is not the one that we published:
 * after an eviction, the application's next add makes a new one that seems whole. */
bool bs_redis_view_read(bs_store *store, uint32_t shards, bs_redis_view *view, bs_error *err);

/* Whether the live filter is missing, or lacks some of what we published. */
bool bs_redis_view_is_damaged(const bs_redis_view *view);

/* Whether members can be added to the live filter in place. */
bool bs_live_takes_adds(const bs_live *live, const bs_format *format);

/* Looks members up as the format's own client would. So in a missing filter every member is absent,
 * unless that client can tell that the filter is missing. After a failure, the members without an
 * answer are BLOOMSWAP_UNAVAILABLE. A member that the format cannot hold is such a failure. */
bool bs_live_contains(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                      size_t count, bloomswap_answer *answers, bs_error *err);

#endif
