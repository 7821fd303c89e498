/* What a filter's live key holds now. Nothing here writes. */
#ifndef BS_STORE_LIVE_H
#define BS_STORE_LIVE_H

#include "base/watch.h"
#include "format/image.h"
#include "redis/redis.h"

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
    /* The shards differ in size, as they do while a resize is being swapped in. */
    bool mixed;
    uint64_t bytes;
    char found[BS_ERROR_TEXT]; /* if foreign: a phrase such as "key users holds a list" */
} bs_live;

/* `shards` is how many to look at where Redis does not say. */
bool bs_live_inspect(bs_redis *redis, const char *key, const bs_format *format, uint32_t shards,
                     bs_live *live, bs_error *err);

/* Counts the set bits, a few megabytes a command, so that Redis never stalls. */
bool bs_live_count_bits(bs_redis *redis, const char *key, const bs_layout *layout,
                        const bs_watch *watch, uint64_t *count, bs_error *err);

#endif
