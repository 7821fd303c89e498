/* A new filter on its way into Redis: written to shadow keys, patched with late members, and
 * swapped in. Once a shard is swapped, what is meant for its shadow goes to the live key. */
#ifndef BS_STORE_SHADOW_H
#define BS_STORE_SHADOW_H

#include "format/image.h"
#include "runtime/member_list.h"
#include "store/live.h"
#include "store/pace.h"

struct bs_shadow {
    bs_lease *lease; /* owns the shadow keys, and deletes them when it is released */
    bs_layout layout;
    bs_live replaces;       /* the live filter, as it was found */
    bs_published published; /* what the swap is to record, where the storage needs that */
    bs_pace pace;
    bs_member_list unsent; /* members that bs_shadow_send has yet to send */
    /* A swap normally refuses to run after its deadline. If `gate` is set, it is Lua that defines
     * another is_late for swap_check.lua, and gets `gate_argument`. The monitor uses this. */
    const char *gate;
    char gate_argument[160];
    uint32_t swapped; /* how many shards have been swapped */
    bool segmented;   /* it writes to a live key that is segmented (live_bits.h) */
    bool swap_failed; /* the last swap gave an error, but may have happened all the same */
    struct {
        bool sent_whole; /* it was created in one write, so no chunk needs writing */
        bool swapped;
        int64_t deadline_ms; /* on its node's clock; 0: none */
        size_t length;       /* the string's size, which the swap checks; 0 if it is no string */
    } shards[BS_MAX_SHARDS];
};

/* Borrows the lease and the view's nodes. `rate` is in bytes a second, or 0 for no limit. */
bs_shadow *bs_shadow_new(bs_lease *lease, const bs_layout *layout, bs_redis_view *view,
                         uint64_t rate, bs_error *err);
/* Makes a shadow that counts as swapped already, so that its writes go to the live filter. A
 * recheck adds members through it, under the lease. */
bs_shadow *bs_shadow_of_live(bs_lease *lease, const bs_layout *layout, bs_redis_view *view,
                             bs_error *err);
/* Accepts NULL. */
void bs_shadow_free(bs_shadow *shadow);

/* Writes the image to the shadow keys, and counts its bytes as the phase's progress. `members` is
 * how many the image holds. */
bool bs_shadow_upload(bs_shadow *shadow, const bs_image *image, uint64_t members, bs_error *err);

/* For a server that cannot load an image, these three replace the upload. Reserve an empty filter,
 * send members any number of times, and finish, which gives the size that the server chose. */
bool bs_shadow_reserve(bs_shadow *shadow, bs_error *err);
bool bs_shadow_send(bs_shadow *shadow, const bs_bytes *members, size_t count, bs_error *err);
bool bs_shadow_finish(bs_shadow *shadow, uint64_t *bytes, bs_error *err);

/* For a storage without bits: adds members in one round trip, and raises `added` by the number of
 * them that the filter lacked. */
bool bs_shadow_insert(bs_shadow *shadow, const bs_bytes *members, size_t count, uint64_t *added,
                      bs_error *err);

/* Reads each node's clock, and allows swaps and clears only for the next `ms` on that clock. */
bool bs_shadow_set_deadline(bs_shadow *shadow, int64_t ms, bs_error *err);

/* Queues one shard's swap, in place of the storage's own. */
typedef void bs_swap_script(void *owner, bs_shadow *shadow, uint32_t shard);
/* Tries to swap the shards that are not swapped yet, each atomically. A shard is left as it was if
 * its deadline has passed or its script declines, which is no failure: see `swapped`. `script` may
 * be NULL, for the storage's own. Writes that are queued go first, and if one of them fails, no
 * swap follows it. */
bool bs_shadow_swap(bs_shadow *shadow, bs_swap_script *script, void *owner, bs_error *err);

/* The rest are for the storages. Each queues a numbered write, and returns the handle on which to
 * append the script's further arguments. */
bs_redis *bs_shadow_queue(bs_shadow *shadow, uint32_t shard, const char *script);
/* Queues a script that makes the shadow key. It must include create.lua. */
bs_redis *bs_shadow_queue_create(bs_shadow *shadow, uint32_t shard, const char *script);
/* Queues a script that swaps. It must include swap_check.lua. After the lease, the shadow and the
 * live key, it may take two keys of its own. */
bs_redis *bs_shadow_queue_swap(bs_shadow *shadow, uint32_t shard, const char *script,
                               bs_key_role fourth_key, bs_key_role fifth_key);
/* Queues the swap of a filter without a header, which writes `published` to the state in the same
 * step. */
void bs_shadow_queue_bare_swap(bs_shadow *shadow, uint32_t shard);

#endif
