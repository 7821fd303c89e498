#include "redis/topology.h"

#include <stdlib.h>

#include "redis/cluster.h"

static void remove_node(bs_node **link)
{
    bs_node *gone = *link;

    *link = gone->next;
    bs_node_free(gone);
}

void bs_topology_close(bs_topology *topology)
{
    while (topology->nodes)
        remove_node(&topology->nodes);
    bs_sentinels_close(&topology->sentinels);
    free(topology->owners);
    bs_buffer_free(&topology->known);
}

/* Adds the node if it is new. */
static bs_node *node_at(bs_topology *topology, const bs_address *address, bs_error *err)
{
    bs_node **link = &topology->nodes;

    while (*link && !bs_address_equal(&(*link)->address, address))
        link = &(*link)->next;
    if (!*link)
        *link = bs_node_new(address, topology->settings, &topology->settings->server, err);
    return *link;
}

static bool serves(const bs_topology *topology, const bs_node *node)
{
    for (unsigned slot = 0; topology->owners && slot < BS_REDIS_SLOTS; slot++)
        if (topology->owners[slot] == node)
            return true;
    return node == topology->seed;
}

/* Addresses come and go, and a daemon would otherwise collect them all. */
static void drop_idle_nodes(bs_topology *topology)
{
    for (bs_node **link = &topology->nodes; *link;) {
        if (serves(topology, *link))
            link = &(*link)->next;
        else
            remove_node(link);
    }
}

static bool fill_owners(bs_topology *topology, const bs_reply *reply, const bs_node *sender,
                        bs_node **owners, bs_error *err)
{
    for (size_t i = 0; i < bs_reply_count(reply); i++) {
        bs_slot_range range;

        /* A primary whose address is lost has port 0. The other ranges still work. */
        if (!bs_cluster_range(bs_reply_at(reply, i), &sender->address, &range))
            continue;

        bs_node *owner = node_at(topology, &range.primary, err);
        if (!owner)
            return false;
        for (unsigned slot = range.first; slot <= range.last; slot++)
            owners[slot] = owner;
    }
    return true;
}

/* An address that the cluster has given up may be another cluster's by now. */
static bool read_nodes(const bs_topology *topology, const bs_reply *reply, bool trusted,
                       bs_buffer *known, bs_error *err)
{
    const bs_address *sender = &topology->seed->address;

    bs_cluster_list_nodes(reply, sender, known);
    if (!bs_buffer_ok(known, err))
        return false;
    if (known->size == 0)
        return bs_fail(err, BS_ERR_CONNECTION, "check the cluster with redis-cli --cluster check",
                       "%s knows of no node that serves a slot", bs_address_print(sender).text);
    return trusted || bs_node_lists_overlap(known, &topology->known)
           || bs_fail(err, BS_ERR_CONNECTION, "name a running node of the cluster in the URL",
                      "%s is now in another cluster", bs_address_print(sender).text);
}

static bool load_slots(bs_topology *topology, bool trusted, bs_error *err)
{
    bs_node **owners = bs_alloc(BS_REDIS_SLOTS, sizeof(bs_node *), err);
    BS_SCOPED(bs_queue) queue = {0};
    bs_buffer known = {0};

    bs_queue_command(&queue, 0, "CLUSTER");
    bs_queue_bytes(&queue, bs_text("SLOTS"));

    bool ok = owners && bs_node_ask(topology->seed, &queue, err)
              && bs_reply_ok(bs_queue_reply(&queue, 0), err)
              && read_nodes(topology, bs_queue_reply(&queue, 0), trusted, &known, err)
              && fill_owners(topology, bs_queue_reply(&queue, 0), topology->seed, owners, err);
    free(ok ? topology->owners : owners);
    bs_buffer_free(ok ? &topology->known : &known);
    if (ok) {
        topology->owners = owners;
        topology->known = known;
    }
    return ok;
}

static bool connect_to(bs_topology *topology, const bs_address *address, bs_error *err)
{
    topology->seed = node_at(topology, address, err);
    return topology->seed && bs_node_connect(topology->seed, err);
}

static bool ask_seed(bs_topology *topology, const bs_address *address, bs_error *err)
{
    if (!connect_to(topology, address, err))
        return false;
    topology->reached = true;
    if (topology->seed->sentinel)
        return bs_fail(err, BS_ERR_CONFIG, "list it under `sentinel`, with the master's name",
                       "%s is a Sentinel", bs_address_print(address).text);
    if (topology->seed->cluster || topology->owners)
        return load_slots(topology, true, err);
    bs_buffer_free(&topology->known); /* the name has left the cluster that it once led to */
    /* Nothing says that such servers hold the same data, or which of them the application uses. */
    return topology->settings->seed_count == 1
           || bs_fail(err, BS_ERR_CONFIG,
                      "give the primary's URL alone, or use `sentinel`: a list is for a cluster",
                      "%s is one of several URLs, and is not in a cluster",
                      bs_address_print(address).text);
}

static bool ask_member(bs_topology *topology, const bs_address *address, bs_error *err)
{
    return connect_to(topology, address, err) && load_slots(topology, false, err);
}

static bool is_seed(const bs_settings *settings, const bs_address *address)
{
    for (size_t i = 0; i < settings->seed_count; i++)
        if (bs_address_equal(&settings->seeds[i], address))
            return true;
    return false;
}

/* Asks the URLs' servers, then the rest of the known nodes, and reports the first failure. Each
 * search starts one further on, since a node that is cut off still answers, with an old map. */
static bool ask_in_turn(bs_topology *topology, bs_error *err)
{
    const bs_settings *settings = topology->settings;
    const size_t seeds = settings->seed_count;
    const size_t count = seeds + bs_node_list_count(&topology->known);
    const size_t first = topology->searches++;
    bool failed = false;

    for (size_t tried = 0; tried < count; tried++) {
        const size_t i = (first + tried) % count;
        const bs_address address =
            i < seeds ? settings->seeds[i] : bs_node_list_at(&topology->known, i - seeds)->address;
        bs_error failure;

        if (i >= seeds && is_seed(settings, &address))
            continue;
        if ((i < seeds ? ask_seed : ask_member)(topology, &address, &failure))
            return true;

        const bool final = failure.kind == BS_ERR_CANCELLED || failure.kind == BS_ERR_CONFIG;
        if (final || !failed)
            *err = failure;
        if (final)
            break;
        failed = true;
    }
    return false;
}

/* Nodes that are connected go first: asking the one that just failed could cost a timeout. */
static bool search(bs_topology *topology, bs_error *err)
{
    for (bs_node *node = topology->nodes; topology->owners && node; node = node->next) {
        if (!bs_node_is_connected(node))
            continue;
        if (ask_member(topology, &node->address, err))
            return true;
        if (err->kind == BS_ERR_CANCELLED)
            return false;
    }
    return ask_in_turn(topology, err);
}

static bool connect_by_sentinel(bs_topology *topology, bs_error *err)
{
    bs_address primary;

    if (!bs_sentinels_find(&topology->sentinels, &primary, err))
        return false;
    topology->reached = true;
    if (!connect_to(topology, &primary, err))
        return false;
    if (!topology->seed->replica)
        return true;
    /* Its role is told only at login, and this Sentinel may be the one that is behind. */
    bs_node_disconnect(topology->seed);
    topology->sentinels.preferred++;
    return bs_fail(err, BS_ERR_CONNECTION, "try again once the failover is over",
                   "Sentinel names %s as the primary, but it is a replica",
                   bs_address_print(&primary).text);
}

/* A primary that was replaced while it ran takes writes, and loses them, until Sentinel demotes it
 * seconds later. If no Sentinel answers, we go on using a primary that does. */
static bool was_replaced(bs_topology *topology)
{
    bs_address primary;
    bs_error failure;

    if (!bs_sentinels_are_stale(&topology->sentinels))
        return false;
    if (!bs_sentinels_find(&topology->sentinels, &primary, &failure))
        return failure.kind == BS_ERR_CANCELLED;
    return !bs_address_equal(&primary, &topology->seed->address);
}

bool bs_topology_refresh(bs_topology *topology, bs_error *err)
{
    bool by_sentinel = topology->settings->sentinel.count > 0;

    /* A primary that was replaced while it was down comes back believing that it still is one.
     * Only Sentinel knows better, so it is asked before every new connection. */
    if (by_sentinel && topology->valid)
        topology->valid = bs_node_is_connected(topology->seed) && !was_replaced(topology);
    if (topology->valid)
        return true;
    topology->valid = by_sentinel ? connect_by_sentinel(topology, err) : search(topology, err);
    if (topology->valid)
        drop_idle_nodes(topology);
    return topology->valid;
}

/* A MOVED outranks the map, which may have come from a node that has not heard yet. */
bool bs_topology_route(bs_topology *topology, bs_queued_command *command, bs_error *err)
{
    bs_node **owner = topology->owners ? &topology->owners[command->slot] : NULL;
    bs_advice advice = bs_reply_advice(command->reply);
    bs_address target;

    command->asking = false;
    command->node = owner && *owner ? *owner : topology->seed;
    if (!owner || (advice != BS_ADVICE_MOVED && advice != BS_ADVICE_ASK)
        || !bs_cluster_redirect(command->reply, &command->node->address, &target))
        return true;

    command->node = node_at(topology, &target, err);
    command->asking = advice == BS_ADVICE_ASK;
    if (command->node && !command->asking)
        *owner = command->node;
    return command->node != NULL;
}
