#include "store/pace.h"

#include <inttypes.h>

#include "store/monitor.h"

enum { REPLICA_TIMEOUT_MS = 10000 };

static void give_up_on_replicas(bs_pace *pace, uint32_t shard, uint32_t answering, bool refused)
{
    bs_nodes *nodes = pace->nodes;
    const bs_node_info node = nodes->of_shard[shard];

    if (refused)
        bs_context_log(pace->store->waiter->context, BS_WARNING,
                       "Redis refuses WAIT, so an upload cannot pace itself by the replicas; "
                       "allow it, or set `upload_rate`");
    else
        bs_context_log(pace->store->waiter->context, BS_WARNING,
                       "WAIT confirms only %" PRIu32 " of %" PRIu32
                       " Redis replicas; going on without waiting for the others",
                       answering, node.replicas);
    for (uint32_t other = 0; other < nodes->shards; other++)
        if (bs_node_is(&nodes->of_shard[other], &node))
            nodes->of_shard[other].replicas = answering;
}

/* A replica that falls a whole output buffer behind is disconnected and must sync anew. */
static bool await_replicas(bs_pace *pace, uint32_t shard, bs_error *err)
{
    bs_redis *redis = pace->store->redis;
    const uint32_t replicas = pace->nodes->of_shard[shard].replicas;
    const bs_bytes key = bs_store_key(pace->store, shard, BS_KEY_LIVE);
    const int64_t deadline = bs_clock_ms() + REPLICA_TIMEOUT_MS;

    while (replicas > 0) {
        bs_redis_command(redis, key, "WAIT");
        bs_redis_int(redis, replicas);
        bs_redis_int(redis, BS_TICK_MS);
        if (!bs_store_send(pace->store, err))
            return false;

        const bs_reply *reply = bs_redis_reply(redis, 0);
        int64_t answering = bs_reply_int(reply);
        if (answering >= replicas)
            break;

        /* A slow replica is worth the wait; one that has gone is not. */
        uint32_t online = 0;
        const bool refused = bs_reply_kind_of(reply) == BS_REPLY_ERROR;
        if (!refused && !bs_nodes_count_replicas(pace->store, shard, &online, err))
            return false;
        if (answering >= online || bs_clock_ms() > deadline) {
            give_up_on_replicas(pace, shard, (uint32_t)answering, refused);
            break;
        }
        if (!bs_wait_tick(pace->store->waiter, NULL, err))
            return false;
    }
    return true;
}

bool bs_pace_await_monitors(bs_pace *pace, uint32_t shard, bs_error *err)
{
    bs_waiter *waiter = pace->store->waiter;
    const int64_t end_ms = bs_clock_ms() + pace->monitor_wait_ms;
    bool open = pace->monitor_wait_ms > 0 && !pace->ignores_monitors;

    while (open) {
        const bool known = bs_monitor_is_open(pace->store, shard, &open, err);

        if (!known && err->kind != BS_ERR_FAILED)
            return false;
        if (!known || (open && bs_clock_ms() > end_ms)) {
            bs_context_log(waiter->context, BS_WARNING,
                           "uploading although a monitor may be open, which stalls Redis: %s",
                           known ? "one has not closed in time" : err->cause);
            pace->ignores_monitors = true;
            break;
        }
        if (open && !bs_wait_sleep(waiter, BS_TICK_MS, err))
            return false;
    }
    return true;
}

bool bs_pace_wait(bs_pace *pace, uint32_t shard, size_t bytes, bs_error *err)
{
    int64_t ahead_ms = 0;

    if (pace->started_ms == 0)
        pace->started_ms = bs_clock_ms();
    pace->bytes += bytes;
    if (!await_replicas(pace, shard, err))
        return false;
    if (pace->rate > 0)
        ahead_ms = pace->started_ms + (int64_t)(pace->bytes * 1000 / pace->rate) - bs_clock_ms();
    return bs_wait_sleep(pace->store->waiter, ahead_ms, err);
}
