/* Remembers the nodes of each Redis Cluster that this process has reached. A new connection can
 * then find the cluster even if the nodes in its URL have gone. Any thread may call these. */
#ifndef BS_REDIS_SERVER_KNOWN_NODES_H
#define BS_REDIS_SERVER_KNOWN_NODES_H

#include "redis/redis.h"

/* Returns a digest that is equal for handles with the same addresses, whatever their login. */
uint64_t bs_known_nodes_key(const bs_redis *redis);
/* Remembers the nodes that the handle has found, unless it has reached no server. */
void bs_known_nodes_save(uint64_t key, const bs_redis *redis);
/* Gives a new handle the nodes that were saved under this key. */
void bs_known_nodes_restore(uint64_t key, bs_redis *redis);

#endif
