#include "store/shadow_bits.h"

#include "embedded/lua.h"

enum { BITS_PER_SCRIPT = BS_REDIS_MOST_ITEMS / 4, LARGE_BYTES = 8 << 20, TRIAL_BYTES = 1 << 20 };

/* Whether to send a shard in one SET, and not in chunks. Before the first chunk, Redis zeroes the
 * whole string while its clients wait, for about a millisecond a megabyte. The value of a plain SET
 * needs no zeroing: it is the very buffer that Redis has read it into, between other commands.
 *
 * That gains nothing if the command is then copied for a replica or an AOF. It also needs room for
 * two copies, since Redis at once allocates a second buffer of that size. A server that rewrites
 * the whole string for each chunk always gains. */
static bool suits_one_write(const bs_nodes *nodes, uint32_t shard, size_t bytes)
{
    const bs_room room = bs_nodes_room(nodes, 2 * bytes);
    const bs_node_info *node = &nodes->of_shard[shard];

    return node->rewrites_strings || (node->streams_no_writes && room.needed <= room.available);
}

/* Writes the value to a key of its own, from which a script will rename it to the shadow. No script
 * could carry so large a value, so this write checks no lease, and may arrive after we have given
 * up on it. That does no harm, since the key is only ours and expires. Any ACL, proxy or limit may
 * refuse it, and the upload then goes in chunks. */
static bool stage(bs_shadow *shadow, uint32_t shard, bs_bytes value)
{
    bs_redis *redis = bs_store_command(shadow->lease->store, shard, BS_KEY_STAGED, "PSETEX");
    bs_error ignored;

    bs_redis_int(redis, shadow->lease->ttl_ms);
    bs_redis_tail(redis, value);
    return bs_redis_send_once(redis, &ignored) && bs_reply_ok(bs_redis_reply(redis, 0), &ignored);
}

static bool try_one_write(bs_shadow *shadow, uint32_t shard, bs_bytes image, bs_error *err)
{
    bs_store *store = shadow->lease->store;
    bs_nodes nodes;

    if (!bs_nodes_read(store, shadow->layout.shape.shards, &nodes, err))
        return false;

    /* The lease cannot be renewed meanwhile, so a trial shows whether the link is fast enough. */
    const int64_t trial_us = shadow->lease->ttl_ms * 1000 / 3 * TRIAL_BYTES / (int64_t)image.size;
    const int64_t started_us = bs_clock_us();

    shadow->shards[shard].sent_whole = suits_one_write(&nodes, shard, image.size)
                                       && stage(shadow, shard, (bs_bytes){image.data, TRIAL_BYTES})
                                       && bs_clock_us() - started_us < trial_us
                                       && stage(shadow, shard, image);
    if (shadow->shards[shard].sent_whole)
        return true;
    bs_store_command(store, shard, BS_KEY_STAGED, "UNLINK");
    return bs_store_send(store, err) && bs_wait_tick(store->waiter, NULL, err);
}

bool bs_shadow_bits_create(bs_shadow *shadow, uint32_t shard, bs_bytes image, uint64_t members,
                           bs_error *err)
{
    (void)members;
    shadow->shards[shard].length = image.size;
    if (image.size
            >= (shadow->pace.nodes->of_shard[shard].rewrites_strings ? TRIAL_BYTES : LARGE_BYTES)
        && shadow->pace.rate == 0 && shadow->pace.monitor_wait_ms == 0
        && !try_one_write(shadow, shard, image, err))
        return false;
    if (shadow->shards[shard].sent_whole) {
        bs_redis_int(bs_lease_step(shadow->lease, shard, bs_lua_shadow_unstage,
                                   BS_KEYS(BS_KEY_SHADOW, BS_KEY_STAGED)),
                     (int64_t)image.size);
        return true;
    }

    /* Writing the last byte first allocates the string once, at its final size. */
    bs_redis *redis = bs_shadow_queue_create(shadow, shard, bs_lua_create_range);
    bs_redis_int(redis, (int64_t)image.size - 1);
    bs_redis_bytes(redis, (bs_bytes){image.data + image.size - 1, 1});
    return true;
}

bool bs_shadow_bits_write(bs_shadow *shadow, uint32_t shard, size_t offset, bs_bytes chunk)
{
    if (shadow->shards[shard].sent_whole || bs_bytes_skip_zeros(chunk, 0) >= chunk.size)
        return false;

    bs_redis *redis = bs_shadow_queue(shadow, shard, bs_lua_write_range);
    bs_redis_int(redis, (int64_t)offset);
    bs_redis_bytes(redis, chunk);
    return true;
}

static void append_bit(bs_redis *redis, uint64_t offset, bool as_field)
{
    if (as_field) {
        bs_redis_text(redis, "SET");
        bs_redis_text(redis, "u1");
    }
    bs_redis_int(redis, (int64_t)offset);
    if (as_field)
        bs_redis_int(redis, 1);
}

bool bs_shadow_set_bits(bs_shadow *shadow, const bs_hash *hashes, size_t count, bs_error *err)
{
    const bs_layout *layout = &shadow->layout;
    bs_redis *redis = shadow->lease->store->redis;
    const bool as_fields = shadow->pace.nodes->of_shard[0].rewrites_strings && !shadow->segmented;
    uint64_t positions[BS_MAX_HASHES];

    for (uint32_t shard = 0; shard < layout->shape.shards; shard++) {
        for (size_t i = 0, queued = 0; i < count; i++) {
            if (bs_shard_of(hashes[i], layout->shape.shards) != shard)
                continue;
            layout->format->locate(layout, hashes[i], positions);
            if (queued++ % (BITS_PER_SCRIPT / layout->shape.hashes) == 0)
                bs_shadow_queue(shadow, shard, as_fields ? bs_lua_write_fields : bs_lua_write_bits);
            for (uint32_t j = 0; j < layout->shape.hashes; j++)
                append_bit(redis, 8 * layout->format->header_bytes + positions[j], as_fields);
        }
    }
    return bs_lease_run(shadow->lease, err);
}

bool bs_shadow_clear_bits(bs_shadow *shadow, const uint64_t *indexes, size_t count, bool *done,
                          bs_error *err)
{
    const bs_layout *layout = &shadow->layout;
    bs_redis *redis = shadow->lease->store->redis;

    for (uint32_t shard = 0; shard < layout->shape.shards; shard++) {
        for (size_t i = 0, queued = 0; i < count; i++) {
            const uint64_t position = indexes[i] - shard * layout->shape.bits;

            if (position >= layout->shape.bits)
                continue;
            if (queued++ % BITS_PER_SCRIPT == 0) {
                bs_shadow_queue(shadow, shard, bs_lua_clear_bits);
                bs_redis_int(redis, shadow->shards[shard].deadline_ms);
            }
            bs_redis_int(redis, (int64_t)(8 * layout->format->header_bytes + position));
        }
    }
    if (!bs_lease_run(shadow->lease, err))
        return false;
    /* Each script answers 1 once its bits are clear. */
    *done = true;
    for (size_t i = 0; i < shadow->lease->sent; i++)
        *done &= bs_reply_int(bs_redis_reply(redis, i)) == 1;
    return true;
}
