/* What a filter's live key holds now. Only bs_live_add writes. */
#ifndef BS_STORE_LIVE_H
#define BS_STORE_LIVE_H

#include "bloomswap.h"
#include "format/image.h"
#include "runtime/wait.h"
#include "store/state.h"

typedef enum {
    BS_LIVE_MISSING,
    BS_LIVE_PARTIAL, /* unfinished, or a part is missing or too short */
    BS_LIVE_WHOLE,
    BS_LIVE_FOREIGN, /* not a filter of this format */
} bs_live_state;

typedef struct {
    bs_live_state state;
    /* As far as Redis records it; the rest is 0. */
    bs_shape shape;
    /* The filter does not record its shape, and this is the one that we last published. */
    bool recalled;
    /* The shards differ in size, as they do while a resize is being swapped in. */
    bool mixed;
    uint64_t bytes;
    uint64_t items;            /* of a BF.* filter, by the server's count */
    char found[BS_ERROR_TEXT]; /* if foreign: a phrase such as "key users holds a list" */
} bs_live;

/* `shards` is how many to look at where Redis does not say. */
bool bs_live_inspect(bs_redis *redis, const char *key, const bs_format *format, uint32_t shards,
                     bs_live *live, bs_error *err);

/* Completes an inspection with what the state knows of the filter that we last published. */
void bs_live_recall(bs_live *live, const bs_format *format, const bs_state *state);

/* Marks a filter as partial if it is not the one that we published: after an eviction, the
 * application's next add makes a new one that looks whole. */
bool bs_live_recognise(bs_redis *redis, const char *key, const bs_format *format,
                       const bs_imprint *imprint, bs_live *live, bs_error *err);

/* These two do what the format's own client does, for a filter that is not native. As in that
 * client, a missing filter holds nothing. `answers` are unavailable where it fails, as it does
 * for a member that the format cannot hold. */
bool bs_live_contains(bs_redis *redis, const char *key, const bs_layout *layout,
                      const bs_bytes *members, size_t count, bloomswap_answer *answers,
                      bs_error *err);
/* Unlike that client, never creates a filter. */
bool bs_live_add(bs_redis *redis, const char *key, const bs_layout *layout, const bs_bytes *members,
                 size_t count, bs_error *err);

/* The share of the bits that are set, 0 only in an empty filter; for BF.*, an estimate. */
bool bs_live_fill(bs_redis *redis, const char *key, const bs_layout *layout, const bs_live *live,
                  bs_waiter *waiter, double *fill, bs_error *err);

/* Counts a string's set bits, a few megabytes a command, so that Redis never stalls. */
bool bs_live_count_bits(bs_redis *redis, const char *key, const bs_layout *layout,
                        bs_waiter *waiter, uint64_t *count, bs_error *err);

/* Whether the server takes a BF.* filter in chunks, or only member by member. */
bool bs_live_takes_chunks(bs_redis *redis, const char *key, bool *takes, bs_error *err);

#endif
