/* The servers behind one config, and which of them serves each slot. */
#ifndef BS_REDIS_TOPOLOGY_H
#define BS_REDIS_TOPOLOGY_H

#include "redis/node.h"

typedef struct bs_topology bs_topology;

/* Borrows its arguments, and sends nothing yet. */
bs_topology *bs_topology_new(const bs_settings *settings, const bs_patience *patience,
                             bs_error *err);
/* Accepts NULL. */
void bs_topology_free(bs_topology *topology);

/* Finds the servers, if they are unknown or in doubt. */
bool bs_topology_refresh(bs_topology *topology, bs_error *err);
/* Call when a server failed, or turned out not to be the primary. */
void bs_topology_doubt(bs_topology *topology);

/* Valid after a refresh, and until the next. */
bs_node *bs_topology_route(const bs_topology *topology, unsigned slot);
/* bs_node_connect, and a check that the server is still what it was taken for. */
bool bs_topology_connect(bs_topology *topology, bs_node *node, bs_error *err);

#endif
