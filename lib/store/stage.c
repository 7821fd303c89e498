#include "store/stage.h"

#include <stdlib.h>

#include "embedded/lua.h"

enum {
    /* Redis writes a chunk in well under a millisecond, and a window fits any replica's buffer. */
    CHUNK_BYTES = 256 << 10,
    WINDOW_BYTES = 1 << 20,
    BITS_PER_SCRIPT = 1024,
    /* The journal entries that a first try at the swap may apply; each further try doubles it. */
    FIRST_SWAP_ENTRIES = 128,
};

typedef struct {
    bool swapped;
    int64_t deadline_ms; /* on its node's clock; 0: none */
    size_t length;
} staged_shard;

struct bs_stage {
    bs_layout layout;
    bs_pace pace;
    bs_lease *lease;
    bs_redis *redis;
    uint64_t uploaded;
    int64_t swap_entries;
    staged_shard shards[BS_MAX_SHARDS];
};

bs_stage *bs_stage_new(const bs_layout *layout, const bs_pace *pace, bs_error *err)
{
    bs_stage *stage = bs_alloc(1, sizeof *stage, err);

    if (!stage)
        return NULL;
    stage->layout = *layout;
    stage->pace = *pace;
    stage->lease = pace->lease;
    stage->redis = bs_lease_redis(pace->lease);
    stage->swap_entries = FIRST_SWAP_ENTRIES;
    return stage;
}

void bs_stage_free(bs_stage *stage)
{
    free(stage);
}

/* Queues a script on the shard's new filter, wherever that is by now. */
static void queue_step(bs_stage *stage, uint32_t shard, const char *script)
{
    bs_key_role role = stage->shards[shard].swapped ? BS_KEY_LIVE : BS_KEY_SHADOW;

    bs_lease_step(stage->lease, shard, script, BS_KEYS(bs_lease_key(stage->lease, shard, role)));
}

static bool is_zero(bs_bytes bytes)
{
    return bytes.data[0] == 0 && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0;
}

static bool upload_shard(bs_stage *stage, uint32_t shard, bs_bytes bytes, bs_error *err)
{
    size_t in_window = 0;

    /* Writing the last byte first allocates the string once, at its final size. */
    stage->shards[shard].length = bytes.size;
    queue_step(stage, shard, bs_lua_shadow_create);
    bs_redis_int(stage->redis, bs_lease_ttl_ms(stage->lease));
    bs_redis_text(stage->redis, "SETRANGE");
    bs_redis_int(stage->redis, (int64_t)bytes.size - 1);
    bs_redis_bytes(stage->redis, (bs_bytes){bytes.data + bytes.size - 1, 1});

    for (size_t at = 0; at < bytes.size; at += CHUNK_BYTES) {
        bs_bytes chunk = {bytes.data + at, bs_min(CHUNK_BYTES, bytes.size - at)};

        stage->uploaded += chunk.size;
        if (!is_zero(chunk)) {
            queue_step(stage, shard, bs_lua_write);
            bs_redis_text(stage->redis, "SETRANGE");
            bs_redis_int(stage->redis, (int64_t)at);
            bs_redis_bytes(stage->redis, chunk);
            in_window += chunk.size;
        }
        if (in_window < WINDOW_BYTES && at + chunk.size < bytes.size)
            continue;
        if (!bs_lease_run(stage->lease, err) || !bs_pace_wait(&stage->pace, shard, in_window, err))
            return false;
        in_window = 0;
    }
    return true;
}

bool bs_stage_upload(bs_stage *stage, const bs_image *image, bs_error *err)
{
    for (uint32_t shard = 0; shard < stage->layout.shape.shards; shard++)
        if (!upload_shard(stage, shard, bs_image_shard(image, shard), err))
            return false;
    return true;
}

uint64_t bs_stage_uploaded(const bs_stage *stage)
{
    return stage->uploaded;
}

static void queue_shard_bits(bs_stage *stage, uint32_t shard, const bs_hash *hashes, size_t count)
{
    const bs_layout *layout = &stage->layout;
    uint64_t positions[BS_MAX_HASHES];
    size_t in_script = BITS_PER_SCRIPT;

    for (size_t i = 0; i < count; i++) {
        if (bs_shard_of(hashes[i], layout->shape.shards) != shard)
            continue;
        if (in_script >= BITS_PER_SCRIPT) {
            queue_step(stage, shard, bs_lua_write_bits);
            bs_redis_int(stage->redis, 1);
            in_script = 0;
        }
        layout->format->locate(layout, &hashes[i], 1, positions);
        for (uint32_t j = 0; j < layout->shape.hashes; j++, in_script++)
            bs_redis_int(stage->redis, (int64_t)(8 * layout->format->header_bytes + positions[j]));
    }
}

bool bs_stage_add(bs_stage *stage, const bs_hash *hashes, size_t count, bs_error *err)
{
    for (uint32_t shard = 0; shard < stage->layout.shape.shards; shard++)
        queue_shard_bits(stage, shard, hashes, count);
    return bs_lease_run(stage->lease, err);
}

bool bs_stage_set_deadline(bs_stage *stage, int64_t ms, bs_error *err)
{
    const uint32_t shards = stage->layout.shape.shards;

    for (uint32_t shard = 0; shard < shards; shard++)
        bs_redis_command(stage->redis, bs_lease_key(stage->lease, shard, BS_KEY_LEASE), "TIME");
    if (!bs_redis_run(stage->redis, err))
        return false;
    for (uint32_t shard = 0; shard < shards; shard++) {
        const bs_reply *now = bs_redis_reply(stage->redis, shard);
        stage->shards[shard].deadline_ms = bs_reply_int(bs_reply_at(now, 0)) * 1000
                                           + bs_reply_int(bs_reply_at(now, 1)) / 1000 + ms;
    }
    return true;
}

static void queue_swap(bs_stage *stage, uint32_t shard, const bs_journal *journal)
{
    bs_lease *lease = stage->lease;

    bs_lease_step(lease, shard, journal ? bs_lua_swap_journal : bs_lua_swap,
                  BS_KEYS(bs_lease_key(lease, shard, BS_KEY_SHADOW),
                          bs_lease_key(lease, shard, BS_KEY_LIVE),
                          bs_lease_key(lease, shard, BS_KEY_OLD),
                          journal ? bs_lease_key(lease, shard, BS_KEY_JOURNAL) : NULL));
    bs_redis_int(stage->redis, stage->shards[shard].deadline_ms);
    bs_redis_int(stage->redis, (int64_t)stage->shards[shard].length);
    if (journal) {
        bs_redis_int(stage->redis, bs_journal_position(journal, shard));
        bs_redis_int(stage->redis, stage->swap_entries);
    }
}

bool bs_stage_swap(bs_stage *stage, bs_journal *journal, bs_error *err)
{
    const uint32_t shards = stage->layout.shape.shards;

    for (uint32_t shard = 0; shard < shards; shard++)
        if (!stage->shards[shard].swapped)
            queue_swap(stage, shard, journal);
    if (!bs_lease_run(stage->lease, err))
        return false;

    for (uint32_t shard = 0, reply = 0; shard < shards; shard++) {
        if (stage->shards[shard].swapped
            || bs_reply_int(bs_redis_reply(stage->redis, reply++)) == 0)
            continue;
        stage->shards[shard].swapped = true;
        if (journal)
            bs_journal_close_shard(journal, shard);
    }
    if (stage->swap_entries < INT32_MAX)
        stage->swap_entries *= 2;
    return true;
}

uint32_t bs_stage_swapped_shards(const bs_stage *stage)
{
    uint32_t swapped = 0;

    for (uint32_t shard = 0; shard < stage->layout.shape.shards; shard++)
        swapped += stage->shards[shard].swapped;
    return swapped;
}
