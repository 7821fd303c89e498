/* Finds out from Redis alone which format of filter a key holds, whatever a config says of it. */
#ifndef BS_STORE_IDENTIFY_H
#define BS_STORE_IDENTIFY_H

#include "format/format.h"
#include "redis/redis.h"

typedef struct {
    bool exists;
    const bs_format *format; /* NULL if nothing tells, as for a bare string */
} bs_identity;

/* A key that the Redis user may not read counts as absent. */
bool bs_identify(bs_redis *redis, bs_bytes key, bs_identity *identity, bs_error *err);

/* Whether this is what TYPE says of a BF.* filter. */
bool bs_is_module_type(const char *type);

/* Spring's RedisTemplate by default stores a key's name as a serialized Java string. If such a key
 * exists for `name`, this writes it to `key`, which must be empty. Otherwise `key` is left
 * empty. */
bool bs_find_serialized(bs_redis *redis, bs_bytes name, bs_buffer *key, bs_error *err);

#endif
