/* The nodes of each cluster that this process has reached, which outlast its handles and its
 * config. Any thread may call these. */
#ifndef BS_REDIS_SERVER_KNOWN_NODES_H
#define BS_REDIS_SERVER_KNOWN_NODES_H

#include "redis/redis.h"

/* A digest that is equal for settings with the same addresses, whatever their login. */
uint64_t bs_known_nodes_key(const bs_redis *redis);
/* Keeps the nodes that the handle has found, unless it has reached no server. */
void bs_known_nodes_save(uint64_t key, const bs_redis *redis);
/* Tells a new handle of them. */
void bs_known_nodes_restore(uint64_t key, bs_redis *redis);

#endif
