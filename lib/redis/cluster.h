/* Reads what a cluster node says about the others. `sender` is that node's address: where a reply
 * leaves out the host, it means the sender's. Each returns false for a malformed reply. */
#ifndef BS_REDIS_CLUSTER_H
#define BS_REDIS_CLUSTER_H

#include "redis/reply.h"
#include "redis/slot.h"
#include "redis/url.h"

typedef struct {
    unsigned first, last;
    bs_address primary;
} bs_slot_range;

/* One element of the reply to CLUSTER SLOTS. */
bool bs_cluster_range(const bs_reply *element, const bs_address *sender, bs_slot_range *range);

typedef struct {
    bs_address address;
    char id[41];
} bs_cluster_node;

/* Appends a bs_cluster_node for each primary and replica in the reply to CLUSTER SLOTS. */
void bs_cluster_list_nodes(const bs_reply *reply, const bs_address *sender, bs_buffer *known);
/* These read a buffer that bs_cluster_list_nodes has filled. */
size_t bs_node_list_count(const bs_buffer *known);
const bs_cluster_node *bs_node_list_at(const bs_buffer *known, size_t index);
/* Whether some node is in both, by its id. */
bool bs_node_lists_overlap(const bs_buffer *a, const bs_buffer *b);

/* The target of "MOVED SLOT HOST:PORT" or "ASK SLOT HOST:PORT". */
bool bs_cluster_redirect(const bs_reply *reply, const bs_address *sender, bs_address *target);

#endif
