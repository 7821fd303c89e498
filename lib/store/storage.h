/* The ways in which filters lie in Redis, one row for each bs_storage. Private to lib/store. */
#ifndef BS_STORE_STORAGE_H
#define BS_STORE_STORAGE_H

#include "store/live.h"

typedef bool bs_inspect_fn(bs_redis *redis, const char *key, uint32_t shards, bs_live *live,
                           bs_error *err);

bs_inspect_fn bs_inspect_native;

/* Marks `live` as foreign. `type` is Redis's name for what the key holds. */
void bs_live_foreign(bs_live *live, const char *key, const char *type);

#endif
