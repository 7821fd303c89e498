#include "store/shadow.h"

#include <stdio.h>
#include <stdlib.h>

#include "embedded/lua.h"

/* Redis writes a chunk in well under a millisecond, and a window fits any replica's buffer. */
enum { CHUNK_BYTES = 256 << 10, WINDOW_BYTES = 1 << 20, WINDOW_MEMBERS = 16384 };

bs_shadow *bs_shadow_new(bs_lease *lease, const bs_layout *layout, bs_redis_view *view,
                         uint64_t rate, bs_error *err)
{
    bs_shadow *shadow = bs_alloc(1, sizeof *shadow, err);

    if (!shadow)
        return NULL;
    *shadow = (bs_shadow){
        .lease = lease,
        .layout = *layout,
        .replaces = view->live,
        .published = {.bits = (int64_t)layout->shape.bits, .hashes = layout->shape.hashes},
        .pace = {.store = lease->store, .nodes = &view->nodes, .rate = rate},
    };
    (void)snprintf(shadow->published.format, sizeof shadow->published.format, "%s",
                   layout->format->name);
    return shadow;
}

bs_shadow *bs_shadow_of_live(bs_lease *lease, const bs_layout *layout, bs_redis_view *view,
                             bs_error *err)
{
    bs_shadow *shadow = bs_shadow_new(lease, layout, view, 0, err);

    if (!shadow)
        return NULL;
    shadow->segmented = view->live.segmented;
    while (shadow->swapped < layout->shape.shards)
        shadow->shards[shadow->swapped++].swapped = true;
    return shadow;
}

void bs_shadow_free(bs_shadow *shadow)
{
    if (shadow)
        bs_member_list_free(&shadow->unsent);
    free(shadow);
}

static const bs_storage *storage_of(const bs_shadow *shadow)
{
    return shadow->lease->store->storage;
}

static bool upload_shard(bs_shadow *shadow, uint32_t shard, bs_bytes image, bs_error *err)
{
    bs_phase *progress = &shadow->lease->store->waiter->context->phase;
    size_t in_window = 0;

    for (size_t at = 0; at < image.size; at += CHUNK_BYTES) {
        const bs_bytes chunk = {image.data + at, bs_min(CHUNK_BYTES, image.size - at)};

        progress->done += chunk.size;
        if (storage_of(shadow)->write(shadow, shard, at, chunk))
            in_window += chunk.size;
        if (in_window < WINDOW_BYTES && at + chunk.size < image.size)
            continue;
        if (!bs_lease_run(shadow->lease, err) || !bs_pace_wait(&shadow->pace, shard, in_window, err)
            || (at + chunk.size < image.size && !bs_pace_await_monitors(&shadow->pace, shard, err)))
            return false;
        in_window = 0;
    }
    return true;
}

bool bs_shadow_upload(bs_shadow *shadow, const bs_image *image, uint64_t members, bs_error *err)
{
    for (uint32_t shard = 0; shard < shadow->layout.shape.shards; shard++) {
        const bs_bytes bytes = bs_image_shard(image, shard);

        if (!bs_pace_await_monitors(&shadow->pace, shard, err)
            || !storage_of(shadow)->create(shadow, shard, bytes, members, err)
            || !upload_shard(shadow, shard, bytes, err))
            return false;
    }
    return true;
}

bool bs_shadow_reserve(bs_shadow *shadow, bs_error *err)
{
    storage_of(shadow)->server_build->reserve(shadow);
    return bs_lease_run(shadow->lease, err);
}

static bool send_unsent(bs_shadow *shadow, bs_error *err)
{
    bs_member_list *unsent = &shadow->unsent;
    uint64_t added = 0;
    const bool ok =
        bs_pace_await_monitors(&shadow->pace, 0, err)
        && bs_shadow_insert(shadow, bs_member_list_items(unsent), unsent->count, &added, err)
        && bs_pace_wait(&shadow->pace, 0, unsent->bytes.size, err);

    bs_member_list_clear(unsent);
    return ok;
}

bool bs_shadow_send(bs_shadow *shadow, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_member_list *unsent = &shadow->unsent;

    if (!bs_member_list_add(unsent, members, count, err))
        return false;
    if (unsent->count < WINDOW_MEMBERS && unsent->bytes.size < WINDOW_BYTES)
        return true;
    return send_unsent(shadow, err);
}

bool bs_shadow_finish(bs_shadow *shadow, uint64_t *bytes, bs_error *err)
{
    return send_unsent(shadow, err)
           && storage_of(shadow)->server_build->measure(shadow, bytes, err);
}

bool bs_shadow_insert(bs_shadow *shadow, const bs_bytes *members, size_t count, uint64_t *added,
                      bs_error *err)
{
    bs_lease *lease = shadow->lease;

    storage_of(shadow)->insert(shadow, members, count);
    if (!bs_lease_run(lease, err))
        return false;
    for (size_t i = 0; i < lease->sent; i++)
        *added += (uint64_t)bs_reply_int(bs_redis_reply(lease->store->redis, i));
    return true;
}

bool bs_shadow_set_deadline(bs_shadow *shadow, int64_t ms, bs_error *err)
{
    bs_store *store = shadow->lease->store;
    const uint32_t shards = shadow->layout.shape.shards;

    for (uint32_t shard = 0; shard < shards; shard++)
        bs_redis_command(store->redis, bs_store_key(store, shard, BS_KEY_LIVE), "TIME");
    if (!bs_store_run(store, err))
        return false;
    for (uint32_t shard = 0; shard < shards; shard++) {
        const bs_reply *now = bs_redis_reply(store->redis, shard);

        shadow->shards[shard].deadline_ms = bs_reply_int(bs_reply_at(now, 0)) * 1000
                                            + bs_reply_int(bs_reply_at(now, 1)) / 1000 + ms;
    }
    return true;
}

bool bs_shadow_swap(bs_shadow *shadow, bs_swap_script *script, void *owner, bs_error *err)
{
    const uint32_t shards = shadow->layout.shape.shards;
    const bs_redis *redis = shadow->lease->store->redis;
    size_t reply = shadow->lease->queued;

    for (uint32_t shard = 0; shard < shards; shard++) {
        if (shadow->shards[shard].swapped)
            continue;
        if (script)
            script(owner, shadow, shard);
        else
            storage_of(shadow)->swap(shadow, shard);
    }
    shadow->swap_failed = !bs_lease_run(shadow->lease, err);
    if (shadow->swap_failed)
        return false;
    for (uint32_t shard = 0; shard < shards; shard++) {
        if (shadow->shards[shard].swapped)
            continue;
        shadow->shards[shard].swapped = bs_reply_int(bs_redis_reply(redis, reply++)) != 0;
        shadow->swapped += shadow->shards[shard].swapped;
    }
    return true;
}

bs_redis *bs_shadow_queue(bs_shadow *shadow, uint32_t shard, const char *script)
{
    return bs_lease_step(shadow->lease, shard, script,
                         BS_KEYS(shadow->shards[shard].swapped ? BS_KEY_LIVE : BS_KEY_SHADOW));
}

bs_redis *bs_shadow_queue_create(bs_shadow *shadow, uint32_t shard, const char *script)
{
    bs_redis *redis = bs_shadow_queue(shadow, shard, script);

    bs_redis_int(redis, shadow->lease->ttl_ms);
    return redis;
}

bs_redis *bs_shadow_queue_swap(bs_shadow *shadow, uint32_t shard, const char *script,
                               bs_key_role fourth_key, bs_key_role fifth_key)
{
    BS_SCOPED(bs_buffer) gated = {0};

    bs_buffer_printf(&gated, "%s\n%s", shadow->gate ? shadow->gate : bs_lua_deadline, script);
    shadow->lease->store->out_of_memory |= gated.failed;

    bs_redis *redis = bs_lease_step(shadow->lease, shard, bs_buffer_text(&gated),
                                    BS_KEYS(BS_KEY_SHADOW, BS_KEY_LIVE, fourth_key, fifth_key));
    if (shadow->gate)
        bs_redis_text(redis, shadow->gate_argument);
    else
        bs_redis_int(redis, shadow->shards[shard].deadline_ms);
    bs_redis_int(redis, (int64_t)shadow->shards[shard].length);
    return redis;
}

void bs_shadow_queue_bare_swap(bs_shadow *shadow, uint32_t shard)
{
    bs_redis *redis =
        bs_shadow_queue_swap(shadow, shard, bs_lua_swap_bare, BS_KEY_STATE, BS_KEY_NONE);

    bs_redis_int(redis, shadow->replaces.state == BS_LIVE_FOREIGN);
    bs_state_queue_published(shadow->lease->store, &shadow->published);
}
