#include "store/shadow.h"

#include <stdio.h>
#include <stdlib.h>

#include "embedded/lua.h"
#include "format/redisbloom.h"
#include "native/keys.h"
#include "store/member_list.h"
#include "store/witness.h"

enum {
    /* Redis writes a chunk in well under a millisecond, and a window fits any replica's buffer. */
    CHUNK_BYTES = 256 << 10,
    WINDOW_BYTES = 1 << 20,
    BITS_PER_SCRIPT = 1024,
    /* Lua unpacks fewer than 8,000 arguments, and Kvrocks rewrites its filter for each command. */
    MEMBERS_PER_SCRIPT = 4096,
    WINDOW_MEMBERS = 4 * MEMBERS_PER_SCRIPT,
    /* The journal entries that a first try at the swap may apply; each further try doubles it. */
    FIRST_SWAP_ENTRIES = 128,
};

typedef struct {
    bool swapped;
    int64_t deadline_ms; /* on its node's clock; 0: none */
    size_t length;       /* 0 if it is no string */
} staged_shard;

struct bs_shadow {
    bs_layout layout;
    bs_live live;
    bs_imprint imprint;
    bs_buffer state_key, config_key;
    bs_member_list unsent;
    bs_pace pace;
    bs_lease *lease;
    bs_redis *redis;
    int64_t swap_entries;
    staged_shard shards[BS_MAX_SHARDS];
};

bs_shadow *bs_shadow_new(const bs_layout *layout, const bs_live *live, const bs_pace *pace,
                         bs_error *err)
{
    bs_shadow *stage = bs_alloc(1, sizeof *stage, err);

    if (!stage)
        return NULL;
    stage->layout = *layout;
    stage->pace = *pace;
    stage->lease = pace->lease;
    stage->redis = bs_lease_redis(pace->lease);
    stage->swap_entries = FIRST_SWAP_ENTRIES;
    stage->live = *live;
    stage->imprint =
        (bs_imprint){.bits = (int64_t)layout->shape.bits, .hashes = layout->shape.hashes};
    (void)snprintf(stage->imprint.format, sizeof stage->imprint.format, "%s", layout->format->name);

    const char *key = bs_lease_key(stage->lease, 0, BS_KEY_LIVE);
    bs_key_helper(key, "state", &stage->state_key);
    bs_key_redisson_config(key, &stage->config_key);
    if (bs_buffer_ok(&stage->state_key, err) && bs_buffer_ok(&stage->config_key, err))
        return stage;
    bs_shadow_free(stage);
    return NULL;
}

void bs_shadow_free(bs_shadow *stage)
{
    if (!stage)
        return;
    bs_buffer_free(&stage->state_key);
    bs_buffer_free(&stage->config_key);
    bs_member_list_free(&stage->unsent);
    free(stage);
}

static bool is_stored_as(const bs_shadow *stage, bs_storage storage)
{
    return stage->layout.format->storage == storage;
}

static void queue_rate(bs_shadow *stage)
{
    char text[32];

    (void)snprintf(text, sizeof text, "%.15g", stage->layout.shape.error_rate);
    bs_redis_text(stage->redis, text);
}

/* Queues a script on the shard's new filter, wherever that is by now. */
static void queue_step(bs_shadow *stage, uint32_t shard, const char *script)
{
    bs_key_role role = stage->shards[shard].swapped ? BS_KEY_LIVE : BS_KEY_SHADOW;

    bs_lease_step(stage->lease, shard, script, BS_KEYS(bs_lease_key(stage->lease, shard, role)));
}

static void queue_create(bs_shadow *stage, uint32_t shard, const char *command)
{
    queue_step(stage, shard, bs_lua_shadow_create);
    bs_redis_int(stage->redis, bs_lease_ttl_ms(stage->lease));
    bs_redis_text(stage->redis, command);
}

static void queue_new_string(bs_shadow *stage, uint32_t shard, bs_bytes bytes)
{
    /* Writing the last byte first allocates the string once, at its final size. */
    stage->shards[shard].length = bytes.size;
    queue_create(stage, shard, "SETRANGE");
    bs_redis_int(stage->redis, (int64_t)bytes.size - 1);
    bs_redis_bytes(stage->redis, (bs_bytes){bytes.data + bytes.size - 1, 1});
}

static void queue_new_module_filter(bs_shadow *stage, uint64_t members)
{
    uint8_t header[BS_REDISBLOOM_HEADER_BYTES];

    stage->imprint.items = (int64_t)members;
    bs_redisbloom_header_write(&stage->layout.shape, members, header);
    queue_create(stage, 0, "BF.LOADCHUNK");
    bs_redis_int(stage->redis, 1);
    bs_redis_bytes(stage->redis, (bs_bytes){header, sizeof header});
}

static bool upload_shard(bs_shadow *stage, uint32_t shard, bs_bytes bytes, uint64_t members,
                         bs_error *err)
{
    const bool module = is_stored_as(stage, BS_STORAGE_MODULE);
    size_t in_window = 0;

    if (module)
        queue_new_module_filter(stage, members);
    else
        queue_new_string(stage, shard, bytes);

    for (size_t at = 0; at < bytes.size; at += CHUNK_BYTES) {
        bs_bytes chunk = {bytes.data + at, bs_min(CHUNK_BYTES, bytes.size - at)};

        stage->pace.waiter->context->phase.done += chunk.size;
        /* Older modules do not clear a new filter's memory. */
        if (module || bs_bytes_skip_zeros(chunk, 0) < chunk.size) {
            queue_step(stage, shard, bs_lua_write);
            bs_redis_text(stage->redis, module ? "BF.LOADCHUNK" : "SETRANGE");
            bs_redis_int(stage->redis, (int64_t)(module ? at + chunk.size + 1 : at));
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

bool bs_shadow_upload(bs_shadow *stage, const bs_image *image, uint64_t members, bs_error *err)
{
    if (is_stored_as(stage, BS_STORAGE_STRING) || is_stored_as(stage, BS_STORAGE_REDISSON))
        bs_witnesses_choose(bs_image_shard(image, 0), &stage->imprint);
    for (uint32_t shard = 0; shard < stage->layout.shape.shards; shard++)
        if (!upload_shard(stage, shard, bs_image_shard(image, shard), members, err))
            return false;
    return true;
}

bool bs_shadow_reserve(bs_shadow *stage, bs_error *err)
{
    queue_create(stage, 0, "BF.RESERVE");
    queue_rate(stage);
    bs_redis_int(stage->redis, (int64_t)stage->layout.shape.capacity);
    return bs_lease_run(stage->lease, err);
}

static bool send_unsent(bs_shadow *stage, bs_error *err)
{
    bs_member_list *unsent = &stage->unsent;
    const bool ok = bs_shadow_insert(stage, bs_member_list_items(unsent), unsent->count, err)
                    && bs_pace_wait(&stage->pace, 0, unsent->bytes.size, err);

    bs_member_list_clear(unsent);
    return ok;
}

bool bs_shadow_feed(bs_shadow *stage, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_member_list *unsent = &stage->unsent;

    return bs_member_list_add(unsent, members, count, err)
           && ((unsent->count < WINDOW_MEMBERS && unsent->bytes.size < WINDOW_BYTES)
               || send_unsent(stage, err));
}

bool bs_shadow_flush(bs_shadow *stage, uint64_t *bytes, bs_error *err)
{
    bs_live shadow;

    if (!send_unsent(stage, err)
        || !bs_live_inspect(stage->redis, bs_lease_key(stage->lease, 0, BS_KEY_SHADOW),
                            stage->layout.format, 1, &shadow, err))
        return false;
    stage->imprint.items = (int64_t)shadow.items;
    *bytes = shadow.bytes;
    return true;
}

static void queue_shard_bits(bs_shadow *stage, uint32_t shard, const bs_hash *hashes, size_t count)
{
    const bs_layout *layout = &stage->layout;
    uint64_t positions[BS_MAX_HASHES];
    size_t in_script = BITS_PER_SCRIPT;

    for (size_t i = 0; i < count; i++) {
        if (bs_shard_of(hashes[i], layout->shape.shards) != shard)
            continue;
        if (in_script >= BITS_PER_SCRIPT) {
            queue_step(stage, shard, bs_lua_write_bits);
            in_script = 0;
        }
        layout->format->locate(layout, &hashes[i], 1, positions);
        for (uint32_t j = 0; j < layout->shape.hashes; j++, in_script++)
            bs_redis_int(stage->redis, (int64_t)(8 * layout->format->header_bytes + positions[j]));
    }
}

bool bs_shadow_add(bs_shadow *stage, const bs_hash *hashes, size_t count, bs_error *err)
{
    for (uint32_t shard = 0; shard < stage->layout.shape.shards; shard++)
        queue_shard_bits(stage, shard, hashes, count);
    return bs_lease_run(stage->lease, err);
}

bool bs_shadow_insert(bs_shadow *stage, const bs_bytes *members, size_t count, bs_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (i % MEMBERS_PER_SCRIPT == 0) {
            queue_step(stage, 0, bs_lua_write);
            bs_redis_text(stage->redis, "BF.INSERT");
            bs_redis_text(stage->redis, "NOCREATE");
            bs_redis_text(stage->redis, "ITEMS");
        }
        bs_redis_bytes(stage->redis, members[i]);
    }
    return bs_lease_run(stage->lease, err);
}

bool bs_shadow_set_deadline(bs_shadow *stage, int64_t ms, bs_error *err)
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

bool bs_shadow_clear(bs_shadow *stage, const uint64_t *indexes, size_t count, bool *done,
                     bs_error *err)
{
    const uint64_t bits = stage->layout.shape.bits;
    const uint64_t header_bits = 8 * stage->layout.format->header_bytes;
    size_t scripts = 0;

    for (uint32_t shard = 0; shard < stage->layout.shape.shards; shard++) {
        for (size_t i = 0, queued = 0; i < count; i++) {
            const uint64_t position = indexes[i] - shard * bits;

            if (position >= bits)
                continue;
            if (queued++ % BITS_PER_SCRIPT == 0) {
                queue_step(stage, shard, bs_lua_clear_bits);
                bs_redis_int(stage->redis, stage->shards[shard].deadline_ms);
                scripts++;
            }
            bs_redis_int(stage->redis, (int64_t)(header_bits + position));
        }
    }
    if (!bs_lease_run(stage->lease, err))
        return false;
    *done = true;
    for (size_t i = 0; i < scripts; i++)
        *done &= bs_reply_int(bs_redis_reply(stage->redis, i)) == 1;
    return true;
}

/* Queues a script that includes swap_check.lua, with up to two keys of its own. */
static void queue_swap_script(bs_shadow *stage, uint32_t shard, const char *script,
                              const char *fifth_key, const char *sixth_key)
{
    bs_lease *lease = stage->lease;

    bs_lease_step(lease, shard, script,
                  BS_KEYS(bs_lease_key(lease, shard, BS_KEY_SHADOW),
                          bs_lease_key(lease, shard, BS_KEY_LIVE),
                          bs_lease_key(lease, shard, BS_KEY_OLD), fifth_key, sixth_key));
    bs_redis_int(stage->redis, stage->shards[shard].deadline_ms);
    bs_redis_int(stage->redis, (int64_t)stage->shards[shard].length);
}

static void queue_swap_with_imprint(bs_shadow *stage)
{
    const bs_shape *shape = &stage->layout.shape;
    const bs_shape *surveyed = &stage->live.shape;

    queue_swap_script(stage, 0, bs_lua_swap_imprint, stage->state_key.data,
                      is_stored_as(stage, BS_STORAGE_REDISSON) ? stage->config_key.data : NULL);
    bs_redis_int(stage->redis, stage->live.state == BS_LIVE_FOREIGN);
    bs_redis_int(stage->redis, (int64_t)shape->bits);
    bs_redis_int(stage->redis, shape->hashes);
    bs_redis_int(stage->redis, (int64_t)shape->capacity);
    queue_rate(stage);
    bs_redis_int(stage->redis, (int64_t)surveyed->bits);
    bs_redis_int(stage->redis, surveyed->hashes);
    bs_state_queue_imprint(stage->redis, &stage->imprint);
}

static void queue_swap(bs_shadow *stage, uint32_t shard, const bs_journal *journal)
{
    if (!is_stored_as(stage, BS_STORAGE_NATIVE)) {
        queue_swap_with_imprint(stage);
    } else if (!journal) {
        queue_swap_script(stage, shard, bs_lua_swap, NULL, NULL);
    } else {
        queue_swap_script(stage, shard, bs_lua_swap_journal,
                          bs_lease_key(stage->lease, shard, BS_KEY_JOURNAL), NULL);
        bs_redis_int(stage->redis, bs_journal_position(journal, shard));
        bs_redis_int(stage->redis, stage->swap_entries);
    }
}

bool bs_shadow_swap(bs_shadow *stage, bs_journal *journal, bs_error *err)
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

uint32_t bs_shadow_swapped_shards(const bs_shadow *stage)
{
    uint32_t swapped = 0;

    for (uint32_t shard = 0; shard < stage->layout.shape.shards; shard++)
        swapped += stage->shards[shard].swapped;
    return swapped;
}
