#include "store/nodes.h"

#include <stdio.h>
#include <stdlib.h>

#include <xxhash.h>

/* The value of one line of INFO, or nothing. */
static bs_bytes info_value(const char *info, const char *name)
{
    char label[48];

    (void)snprintf(label, sizeof label, "\n%s:", name);
    const char *line = strstr(info, label);
    if (!line)
        return bs_text("");
    line += strlen(label);
    return (bs_bytes){(const uint8_t *)line, strcspn(line, "\r\n")};
}

static uint64_t info_number(const char *info, const char *name)
{
    return strtoull((const char *)info_value(info, name).data, NULL, 10);
}

static uint64_t digest_values(const char *info, const char *const *names, uint64_t digest)
{
    for (; *names; names++) {
        const bs_bytes value = info_value(info, *names);

        digest = XXH3_64bits_withSeed(value.data, value.size, digest);
    }
    return digest;
}

static bool has(const char *info, const char *name)
{
    return info_value(info, name).size > 0;
}

/* For a server with no run_id: a digest of other values that do not change while its process runs.
 * The process id is not enough, since it is 1 in any container. */
static uint64_t identify_boot(const char *info)
{
    static const char *const CONSTANTS[] = {"master_replid", "used_memory_startup", "tcp_port",
                                            NULL};
    const uint64_t now = info_number(info, "server_time_usec") / 1000000;

    if (now == 0 && !has(info, "master_replid"))
        return 0;
    return digest_values(info, CONSTANTS, now ? now - info_number(info, "uptime_in_seconds") : 0);
}

static bs_node_info parse_info(const char *info)
{
    /* master_replid2 is the history that a promotion left behind, so it also shows a failover and a
     * failback that both happened between two of our reads. */
    static const char *const IDENTITY[] = {"run_id", "process_id", "master_replid2", NULL};
    const bool is_kvrocks = has(info, "kvrocks_version");
    uint64_t used = info_number(info, "used_memory");
    uint64_t exempt = info_number(info, "mem_not_counted_for_evict");
    bs_node_info node = {
        .id = digest_values(info, IDENTITY, 0),
        .boot = has(info, "run_id") ? 0 : identify_boot(info),
        .rewrites_strings = is_kvrocks,
        .unsafe_past_end = is_kvrocks,
        .lacks_monitor = is_kvrocks,
        .used = used > exempt ? used - exempt : 0,
        .maxmemory = info_number(info, "maxmemory"),
        .clustered = info_number(info, "cluster_enabled") != 0,
        .streams_no_writes = bs_bytes_equal(info_value(info, "repl_backlog_active"), bs_text("0"))
                             && bs_bytes_equal(info_value(info, "aof_enabled"), bs_text("0")),
    };

    node.hides_restarts = node.boot == 0 && !has(info, "run_id");
    /* Kvrocks stores its data on disk and evicts nothing, so it has no limit to hide. */
    node.hides_limit = !is_kvrocks && !has(info, "maxmemory");
    for (const char *at = info; (at = strstr(at, ",state=online")); at++)
        node.replicas++;
    return node;
}

bool bs_nodes_read(bs_store *store, uint32_t shards, bs_nodes *nodes, bs_error *err)
{
    for (uint32_t shard = 0; shard < shards; shard++)
        bs_redis_command(store->redis, bs_store_key(store, shard, BS_KEY_LIVE), "INFO");
    if (!bs_store_run(store, err))
        return false;
    nodes->shards = shards;
    for (uint32_t shard = 0; shard < shards; shard++)
        nodes->of_shard[shard] = parse_info(bs_reply_text(bs_redis_reply(store->redis, shard)));
    return true;
}

bool bs_nodes_count_replicas(bs_store *store, uint32_t shard, uint32_t *replicas, bs_error *err)
{
    bs_redis_command(store->redis, bs_store_key(store, shard, BS_KEY_LIVE), "INFO");
    bs_redis_text(store->redis, "replication");
    if (!bs_store_run(store, err))
        return false;
    *replicas = parse_info(bs_reply_text(bs_redis_reply(store->redis, 0))).replicas;
    return true;
}

bool bs_node_is(const bs_node_info *node, const bs_node_info *other)
{
    return node->id == other->id && node->boot == other->boot;
}

bs_nodes_digest bs_nodes_digest_of(const bs_nodes *nodes)
{
    uint64_t servers = 0, boots = 0;

    for (uint32_t shard = 0; shard < nodes->shards; shard++) {
        servers = servers * 31 + nodes->of_shard[shard].id;
        boots = boots * 31 + nodes->of_shard[shard].boot;
    }
    return (bs_nodes_digest){(int64_t)(servers >> 1), (int64_t)(boots >> 1)};
}

bool bs_nodes_have_changed(const bs_nodes *nodes, bs_nodes_digest since)
{
    const bs_nodes_digest now = bs_nodes_digest_of(nodes);

    return now.servers != since.servers || (since.boots != 0 && now.boots != since.boots);
}

/* Redis counts what jemalloc hands out, which has four sizes to each power of two. */
static uint64_t allocated_size(uint64_t bytes)
{
    uint64_t step = 16;

    bytes += 16;
    while (step * 8 < bytes)
        step *= 2;
    return (bytes + step - 1) / step * step;
}

bs_room bs_nodes_room(const bs_nodes *nodes, uint64_t shard_bytes)
{
    /* A chunk on its way in stands in the query buffer, in Lua and in the command. */
    const uint64_t in_transit = 3 * bs_min(shard_bytes, 1 << 19);
    bs_room least = {.needed = 0, .available = INT64_MAX};

    for (uint32_t shard = 0; shard < nodes->shards; shard++) {
        const bs_node_info *node = &nodes->of_shard[shard];
        bs_room room = {.needed = in_transit, .unknown = node->hides_limit};

        if (node->maxmemory == 0 && !node->hides_limit)
            continue;
        if (node->maxmemory > node->used)
            room.available = node->maxmemory - node->used;
        for (uint32_t other = 0; other < nodes->shards; other++)
            if (bs_node_is(&nodes->of_shard[other], node))
                room.needed += allocated_size(shard_bytes);
        if (room.available + least.needed < least.available + room.needed)
            least = room;
    }
    return least;
}
