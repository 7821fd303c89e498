/* A live filter, read into local memory. */
#ifndef BS_STORE_COPY_H
#define BS_STORE_COPY_H

#include "format/image.h"
#include "redis/redis.h"
#include "runtime/wait.h"

/* Reads a chunk at a time, so that Redis never stalls. The copy is therefore of no one moment, and
 * is nonsense if the shape changed meanwhile. Not for a BF.* key. */
bs_image *bs_live_copy(bs_redis *redis, const char *key, const bs_layout *layout, bs_waiter *waiter,
                       bs_error *err);

#endif
