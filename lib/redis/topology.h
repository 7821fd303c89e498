/* The servers behind one config, and which of them serves each slot. */
#ifndef BS_REDIS_TOPOLOGY_H
#define BS_REDIS_TOPOLOGY_H

#include "redis/sentinel.h"

/* The caller sets `settings` and `sentinels.settings`, which are borrowed, and zeroes the rest. */
typedef struct {
    const bs_settings *settings;
    bs_sentinels sentinels;
    bs_node *nodes;   /* all of them, owned */
    bs_node *seed;    /* the one that was asked last, or that Sentinel named; NULL at first */
    bs_node **owners; /* by slot, NULL for a slot that nobody serves; NULL outside a cluster */
    bs_buffer known;  /* the cluster's nodes (cluster.h), which an earlier handle may have found */
    size_t searches;  /* how often the nodes have been asked in turn for the map */
    bool valid;       /* clear it when a server fails, or turns out not to serve a key */
    bool reached;     /* some server has let us in */
} bs_topology;

void bs_topology_close(bs_topology *topology);

/* Finds the servers, if they are unknown or no longer valid. Frees the nodes that no longer serve.
 */
bool bs_topology_refresh(bs_topology *topology, bs_error *err);

/* After a refresh: sets where a command goes next, obeying a redirection in its last reply. */
bool bs_topology_route(bs_topology *topology, bs_queued_command *command, bs_error *err);

#endif
