/* All that Redis knows of one filter. */
#ifndef BS_STORE_LIVE_H
#define BS_STORE_LIVE_H

#include "store/nodes.h"
#include "store/state.h"

typedef struct {
    bs_state state;
    bs_live live;
    bs_nodes nodes;
} bs_redis_view;

/* Reads the state and looks at the live key. `shards` is how many keys to look at if no filter is
 * there to say. */
bool bs_live_read(bs_store *store, uint32_t shards, bs_redis_view *view, bs_error *err);

/* The same, with the nodes. It also calls a filter partial if it is not the one that we published:
 * after an eviction, the application's next add makes a new one that looks whole. */
bool bs_redis_view_read(bs_store *store, uint32_t shards, bs_redis_view *view, bs_error *err);

/* Whether the live filter is missing, or lacks some of what we published. */
bool bs_redis_view_is_damaged(const bs_redis_view *view);

/* Whether members can be added to the live filter in place. */
bool bs_live_takes_adds(const bs_live *live, const bs_format *format);

/* As in the format's own client, a missing filter holds nothing, unless that client can tell.
 * `answers` are unavailable where it fails, as it does for a member that the format cannot hold. */
bool bs_live_contains(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                      size_t count, bloomswap_answer *answers, bs_error *err);

#endif
