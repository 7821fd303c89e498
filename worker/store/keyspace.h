/* Walks all of a Redis's keys, to find the filters that say what they are. */
#ifndef BS_STORE_KEYSPACE_H
#define BS_STORE_KEYSPACE_H

#include "redis/redis.h"
#include "runtime/member_list.h"
#include "runtime/wait.h"

/* Adds to `keys` those of the Redisson and BF.* filters that it lacks. Redis rests for as long as
 * it works. The walk is bounded, and logs a warning if it ends early. Fails with BS_ERR_REFUSED if
 * Redis turns SCAN away. */
bool bs_keyspace_search(bs_redis *redis, bs_waiter *waiter, bs_member_list *keys, bs_error *err);

#endif
