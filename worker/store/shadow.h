/* A new filter on its way into Redis: written to shadow keys, patched with late members, and
 * swapped in. Once a shard is swapped, what is meant for its shadow goes to the live key. */
#ifndef BS_STORE_SHADOW_H
#define BS_STORE_SHADOW_H

#include "format/image.h"
#include "runtime/member_list.h"
#include "store/live.h"
#include "store/pace.h"

struct bs_shadow {
    bs_lease *lease; /* which owns the shadow keys */
    bs_layout layout;
    bs_live replaces;       /* the live filter, as it was found */
    bs_published published; /* what the swap is to record, where the storage needs that */
    bs_pace pace;
    bs_member_list unsent;
    /* In place of the deadline: Lua that defines swap_check.lua's is_late, and its argument. */
    const char *gate;
    char gate_argument[160];
    uint32_t swapped; /* shards */
    bool segmented;   /* it stands for a live key that is */
    bool swap_failed; /* it may have happened all the same */
    struct {
        bool sent_whole; /* as it was created, so no chunk needs writing */
        bool swapped;
        int64_t deadline_ms; /* on its node's clock; 0: none */
        size_t length;       /* 0 if it is no string */
    } shards[BS_MAX_SHARDS];
};

/* Borrows the lease and the view's nodes. `rate` is in bytes a second, or 0 for no limit. */
bs_shadow *bs_shadow_new(bs_lease *lease, const bs_layout *layout, bs_redis_view *view,
                         uint64_t rate, bs_error *err);
/* One that counts as swapped in, through which to add to the live filter under the lease. */
bs_shadow *bs_shadow_of_live(bs_lease *lease, const bs_layout *layout, bs_redis_view *view,
                             bs_error *err);
/* Accepts NULL. */
void bs_shadow_free(bs_shadow *shadow);

/* `members` is how many the image holds. Counts its bytes as the phase's progress. */
bool bs_shadow_upload(bs_shadow *shadow, const bs_image *image, uint64_t members, bs_error *err);

/* In place of an upload, where the server builds the filter: reserve, send any number of times,
 * and finish, which gives the size that the server chose. */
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
/* Tries to swap the shards that are not swapped yet, each atomically. A shard stays as it was if
 * it is late, or if the script says "not yet". `script` may be NULL. Writes that are queued go
 * first, and no swap follows one that fails. */
bool bs_shadow_swap(bs_shadow *shadow, bs_swap_script *script, void *owner, bs_error *err);

/* For storages. Each queues a script, and returns the handle for its further arguments. */
bs_redis *bs_shadow_queue(bs_shadow *shadow, uint32_t shard, const char *script);
/* `script` includes create.lua. */
bs_redis *bs_shadow_queue_create(bs_shadow *shadow, uint32_t shard, const char *script);
/* `script` includes swap_check.lua, and takes up to two keys of its own. */
bs_redis *bs_shadow_queue_swap(bs_shadow *shadow, uint32_t shard, const char *script,
                               bs_key_role fourth_key, bs_key_role fifth_key);
/* The swap of a filter without a header, which records `published` in the same step. */
void bs_shadow_queue_bare_swap(bs_shadow *shadow, uint32_t shard);

#endif
