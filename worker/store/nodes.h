/* What INFO says of the Redis nodes that hold a filter's shards. */
#ifndef BS_STORE_NODES_H
#define BS_STORE_NODES_H

#include "store/store.h"

typedef struct {
    uint64_t id;        /* changes when the node restarts or is promoted */
    uint64_t boot;      /* does that for a node that has no run_id; else 0 */
    uint64_t used;      /* bytes that count against the limit */
    uint64_t maxmemory; /* 0: no limit */
    uint32_t replicas;  /* online */
    bool clustered;
    /* Each write to a part of a string rewrites all of it, so a few large writes cost far less than
     * many small ones. */
    bool rewrites_strings;
    /* A BITFIELD_RO past the end of a string can crash the server. */
    bool unsafe_past_end;
    /* The server's MONITOR cannot serve `monitor: true`. */
    bool lacks_monitor;
    bool hides_limit, hides_restarts; /* INFO tells nothing of these */
    bool streams_no_writes; /* it says that it copies writes to neither a backlog nor an AOF */
} bs_node_info;

typedef struct {
    uint32_t shards;
    bs_node_info of_shard[BS_MAX_SHARDS];
} bs_nodes;

bool bs_nodes_read(bs_store *store, uint32_t shards, bs_nodes *nodes, bs_error *err);

/* The online replicas of the node that holds a shard, as of now. */
bool bs_nodes_count_replicas(bs_store *store, uint32_t shard, uint32_t *replicas, bs_error *err);

bool bs_node_is(const bs_node_info *node, const bs_node_info *other);

typedef struct {
    int64_t servers, boots; /* the second is 0 where it is not known */
} bs_nodes_digest;

bs_nodes_digest bs_nodes_digest_of(const bs_nodes *nodes);
/* Whether any shard's node has restarted or failed over, either of which can lose adds. */
bool bs_nodes_have_changed(const bs_nodes *nodes, bs_nodes_digest since);

typedef struct {
    uint64_t needed, available;
    bool unknown; /* the node hides its limit, and so counts as full */
} bs_room;

/* The room for a second copy of each shard, on the node that has the least to spare. */
bs_room bs_nodes_room(const bs_nodes *nodes, uint64_t shard_bytes);

#endif
