#include "redis/topology.h"

#include <stdlib.h>

struct bs_topology {
    const bs_settings *settings;
    bs_node *primary;
};

bs_topology *bs_topology_new(const bs_settings *settings, const bs_patience *patience,
                             bs_error *err)
{
    bs_login login = {&settings->server, &settings->password_file, &settings->tls, patience};
    bs_topology *topology = bs_alloc(1, sizeof *topology, err);

    if (!topology)
        return NULL;
    topology->settings = settings;
    topology->primary = bs_node_new(&settings->server.address, &login, err);
    if (topology->primary)
        return topology;
    free(topology);
    return NULL;
}

void bs_topology_free(bs_topology *topology)
{
    if (topology)
        bs_node_free(topology->primary);
    free(topology);
}

bool bs_topology_refresh(bs_topology *topology, bs_error *err)
{
    return topology->settings->sentinel.count == 0
           || bs_fail(err, BS_ERR_CONFIG, "give the primary's URL", "Sentinel is not supported");
}

void bs_topology_doubt(bs_topology *topology)
{
    (void)topology;
}

bs_node *bs_topology_route(const bs_topology *topology, unsigned slot)
{
    (void)slot;
    return topology->primary;
}

bool bs_topology_connect(bs_topology *topology, bs_node *node, bs_error *err)
{
    (void)topology;
    if (!bs_node_connect(node, err))
        return false;

    bs_greeting greeting = bs_node_greeting(node);
    return !(greeting.cluster || greeting.sentinel)
           || bs_fail(err, BS_ERR_CONFIG, "give the URL of a standalone primary",
                      "Redis Cluster and Sentinel are not supported");
}
