/* What INFO says of the Redis nodes that hold a filter's shards. */
#ifndef BS_STORE_NODES_H
#define BS_STORE_NODES_H

#include "store/store.h"

typedef struct {
    uint64_t id;        /* changes when the node restarts or is promoted */
    uint64_t boot;      /* changes at a restart, for a node that has no run_id; else 0 */
    uint64_t used;      /* the bytes that count against maxmemory */
    uint64_t maxmemory; /* 0: no limit */
    uint32_t replicas;  /* how many of its replicas are online */
    bool clustered;
    /* Each write to a part of a string rewrites all of it, so a few large writes cost far less than
     * many small ones. */
    bool rewrites_strings;
    /* A BITFIELD_RO past the end of a string can crash the server. */
    bool unsafe_past_end;
    /* The server's MONITOR cannot serve `monitor: true`. */
    bool lacks_monitor;
    /* INFO does not show maxmemory, or anything that changes at a restart. */
    bool hides_limit, hides_restarts;
    bool streams_no_writes; /* it copies writes to neither a replication backlog nor an AOF */
} bs_node_info;

typedef struct {
    uint32_t shards;
    bs_node_info of_shard[BS_MAX_SHARDS];
} bs_nodes;

bool bs_nodes_read(bs_store *store, uint32_t shards, bs_nodes *nodes, bs_error *err);

/* Asks the node that holds a shard how many of its replicas are online now. */
bool bs_nodes_count_replicas(bs_store *store, uint32_t shard, uint32_t *replicas, bs_error *err);

/* Whether both describe the same running server. */
bool bs_node_is(const bs_node_info *node, const bs_node_info *other);

/* Digests of every shard's `id` and `boot`, which the state stores to notice a restart later. */
typedef struct {
    int64_t servers, boots; /* the second is 0 where it is not known */
} bs_nodes_digest;

bs_nodes_digest bs_nodes_digest_of(const bs_nodes *nodes);
/* Whether any shard's node has restarted or failed over, either of which can lose adds. */
bool bs_nodes_have_changed(const bs_nodes *nodes, bs_nodes_digest since);

/* The bytes that a new filter needs on one node, and those that are free under its maxmemory. */
typedef struct {
    uint64_t needed, available;
    bool unknown; /* the node hides its limit, and so counts as full */
} bs_room;

/* Finds the room for a second copy of each shard, on the node that has the least to spare. */
bs_room bs_nodes_room(const bs_nodes *nodes, uint64_t shard_bytes);

#endif
