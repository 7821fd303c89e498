/* The ways in which filters lie in Redis, one row for each bs_storage. Private to lib/store. */
#ifndef BS_STORE_STORAGE_H
#define BS_STORE_STORAGE_H

#include "store/live.h"

typedef bool bs_inspect_fn(bs_redis *redis, const char *key, uint32_t shards, bs_live *live,
                           bs_error *err);

typedef bool bs_contains_fn(bs_redis *redis, const char *key, const bs_layout *layout,
                            const bs_bytes *members, size_t count, bloomswap_answer *answers,
                            bs_error *err);
typedef bool bs_add_fn(bs_redis *redis, const char *key, const bs_layout *layout,
                       const bs_bytes *members, size_t count, bs_error *err);

bs_inspect_fn bs_inspect_native, bs_inspect_string, bs_inspect_redisson, bs_inspect_module;
bs_contains_fn bs_contains_string, bs_contains_module;
bs_add_fn bs_add_string, bs_add_module;

/* Queues a command whose first argument is its key. */
static inline void bs_queue_on(bs_redis *redis, const char *key, const char *command)
{
    bs_redis_command(redis, key, command);
    bs_redis_text(redis, key);
}

/* Marks `live` as foreign. `type` is Redis's name for what the key holds. */
void bs_live_foreign(bs_live *live, const char *key, const char *type);

#endif
