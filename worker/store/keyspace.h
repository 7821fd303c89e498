/* Walks all of a Redis's keys, to find the filters that say what they are. */
#ifndef BS_STORE_KEYSPACE_H
#define BS_STORE_KEYSPACE_H

#include "redis/redis.h"
#include "runtime/member_list.h"
#include "runtime/wait.h"

/* Adds to `keys` the key of each Redisson and BF.* filter that is not in the list yet. After each
 * SCAN it sleeps for as long as that took. The walk is bounded, and logs a warning if it ends
 * early. Fails with BS_ERR_REFUSED if Redis does not allow SCAN. */
bool bs_keyspace_search(bs_redis *redis, bs_waiter *waiter, bs_member_list *keys, bs_error *err);

#endif
