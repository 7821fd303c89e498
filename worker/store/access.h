/* Whether Redis lets us use each command and key that a rebuild uses. Changes no filter. */
#ifndef BS_STORE_ACCESS_H
#define BS_STORE_ACCESS_H

#include "format/format.h"
#include "redis/redis.h"

typedef struct {
    const char *key;
    bs_storage storage;
    uint32_t shards;
    bool journal;  /* capture uses it */
    bool deadline; /* the swap has one */
} bs_access_needs;

/* Starts as {0}. Each is a list with commas between. */
typedef struct {
    bs_buffer denied;  /* commands that the ACL forbids */
    bs_buffer unknown; /* commands that the server lacks or has renamed */
    bs_buffer keys;    /* keys that the ACL forbids to read and write */
    bool cannot_wait;  /* WAIT fails, which costs a rebuild only its pacing */
} bs_access_gaps;

/* Fails if Redis cannot be reached or takes no writes at all. */
bool bs_access_probe(bs_redis *redis, const bs_access_needs *needs, bs_access_gaps *gaps,
                     bs_error *err);
void bs_access_gaps_free(bs_access_gaps *gaps);

#endif
