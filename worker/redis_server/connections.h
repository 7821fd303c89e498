/* The process's connections to Redis, which filters with the same `redis` settings use in turn. Any
 * thread may call these. */
#ifndef BS_REDIS_SERVER_CONNECTIONS_H
#define BS_REDIS_SERVER_CONNECTIONS_H

#include "redis/redis.h"

typedef struct {
    bs_redis *redis;    /* NULL while none is held */
    uint64_t settings;  /* the bs_connection_settings of its config */
    uint64_t nodes_key; /* its bs_known_nodes_key */
    int64_t made_ms;
} bs_connection;

/* A digest that is equal for settings that can share a connection. */
uint64_t bs_connection_settings(const bs_redis_config *config);

/* Takes an idle connection with the same settings, or else makes one that connects on first use.
 * Either kind refuses to work with a replica. */
bool bs_connection_take(bs_connection *connection, const bs_redis_config *config, bs_error *err);
/* Leaves the connection for another filter to take. Does nothing if none is held. */
void bs_connection_give_back(bs_connection *connection);

/* For a rebuild that parks: gives the connection back, and replaces it with a handle that has not
 * connected yet. So the owner always has a handle with which to release its lease. */
void bs_connection_lend(bs_connection *connection, const bs_redis_config *config);
/* Trades that handle for an idle connection, if there is one. It cannot fail. */
void bs_connection_reclaim(bs_connection *connection);

#endif
