/* The servers behind one config, and which of them serves each slot. */
#ifndef BS_REDIS_TOPOLOGY_H
#define BS_REDIS_TOPOLOGY_H

#include "redis/node.h"

typedef struct bs_topology bs_topology;

/* Borrows its arguments, and sends nothing yet. */
bs_topology *bs_topology_new(const bs_settings *settings, const bs_timeout *timeout, bs_error *err);
/* Accepts NULL. */
void bs_topology_free(bs_topology *topology);

/* Finds the servers, if they are unknown or may have changed. Frees the nodes that no longer serve.
 */
bool bs_topology_refresh(bs_topology *topology, bs_error *err);
/* Call when a server failed, or turned out not to serve a key. */
void bs_topology_invalidate(bs_topology *topology);
/* Whether any server has ever let us in. */
bool bs_topology_was_reached(const bs_topology *topology);

/* After a refresh: sets where a command goes next, obeying a redirection in its last reply. */
bool bs_topology_route(bs_topology *topology, bs_queued_command *command, bs_error *err);

#endif
