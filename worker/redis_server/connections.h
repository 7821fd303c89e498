/* The process's connections to Redis, which filters with the same `redis` settings use in turn. Any
 * thread may call these. */
#ifndef BS_REDIS_SERVER_CONNECTIONS_H
#define BS_REDIS_SERVER_CONNECTIONS_H

#include "redis/redis.h"

typedef struct {
    bs_redis *redis; /* NULL while none is held */
    uint64_t settings;
    uint64_t nodes_key;
    int64_t made_ms;
} bs_connection;

/* A digest that is equal for settings that can share a connection. */
uint64_t bs_connection_settings(const bs_redis_config *config);

/* Takes an idle one, or else makes one that connects on first use. Either refuses replicas. */
bool bs_connection_take(bs_connection *connection, const bs_redis_config *config, bs_error *err);
/* Does nothing if none is held. */
void bs_connection_give_back(bs_connection *connection);

/* For a long rest. The first leaves the connection to others, in exchange for one that is not open
 * yet. The second trades that for an idle one, if there is any. */
void bs_connection_lend(bs_connection *connection, const bs_redis_config *config);
void bs_connection_reclaim(bs_connection *connection);

#endif
