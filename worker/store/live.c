#include "store/live.h"

static bool was_published_as(const bs_store *store, const bs_state *state)
{
    return strcmp(state->published.format, store->format->name) == 0;
}

/* Completes an inspection with what the state knows of the filter that we last published. */
static void complete_from_state(const bs_store *store, const bs_state *state, bs_live *live)
{
    const bs_published *published = &state->published;
    const bool ours =
        was_published_as(store, state) && published->bits > 0
        && (!store->storage->has_bits || (uint64_t)published->bits <= BS_MAX_STRING_BITS)
        && published->hashes > 0 && published->hashes <= BS_MAX_HASHES;

    if (live->state == BS_LIVE_FOREIGN || live->shape.bits > 0)
        return;
    if (!ours) {
        if (live->found[0])
            live->state = BS_LIVE_FOREIGN;
        return;
    }
    live->bare = live->resembles_text = false;
    live->shape.shards = 1;
    live->shape.bits = (uint64_t)published->bits;
    live->shape.hashes = (uint32_t)published->hashes;
    if (live->shape.capacity == 0)
        live->shape.capacity = (uint64_t)state->capacity;
    if (live->shape.error_rate == 0)
        live->shape.error_rate = state->error_rate;
}

static void restore_shape(const bs_last_shape *shape, bs_state *state)
{
    if (!shape || !shape->published.format[0] || state->published.format[0])
        return;
    state->published = shape->published;
    state->capacity = shape->capacity;
    state->error_rate = shape->error_rate;
}

bool bs_live_read(bs_store *store, uint32_t shards, bs_redis_view *view, bs_error *err)
{
    view->live = (bs_live){.state = BS_LIVE_MISSING};
    if (!bs_state_read(store, &view->state, err))
        return false;
    /* If shard 0 is missing, a search for the other shards takes 1,023 commands. A batch skips it
     * for a filter that was never built, where it could only turn "missing" into "incomplete". */
    if (store->in_batch && view->state.generation == 0)
        shards = 0;
    if (!store->storage->inspect(store, shards, &view->live, err))
        return false;
    restore_shape(store->last_shape, &view->state);
    complete_from_state(store, &view->state, &view->live);
    return true;
}

/* Marks a filter that is not the one that we published. BF.ADD makes a lost filter anew in the
 * server's default shape, which nobody chose, so the next rebuild must not adopt that shape. */
static void mark_as_made_anew(const bs_store *store, const bs_state *state, bs_live *live)
{
    bs_shape *shape = &live->shape;

    live->state = BS_LIVE_PARTIAL;
    if (!store->format->scales)
        return;
    if (shape->capacity < (uint64_t)state->capacity)
        shape->capacity = (uint64_t)state->capacity;
    if (state->error_rate > 0 && shape->error_rate > state->error_rate)
        shape->error_rate = state->error_rate;
}

bool bs_redis_view_read(bs_store *store, uint32_t shards, bs_redis_view *view, bs_error *err)
{
    const bs_storage *storage = store->storage;
    bs_live *live = &view->live;
    bool same = true;

    if (!bs_live_read(store, shards, view, err))
        return false;
    if (live->state == BS_LIVE_WHOLE && storage->recognise && was_published_as(store, &view->state)
        && !storage->recognise(store, &view->state, live, &same, err))
        return false;
    if (!same)
        mark_as_made_anew(store, &view->state, live);
    return bs_nodes_read(store, live->shape.shards ? live->shape.shards : shards, &view->nodes,
                         err);
}

bool bs_redis_view_is_damaged(const bs_redis_view *view)
{
    return view->live.state != BS_LIVE_WHOLE || view->live.bytes < (uint64_t)view->state.bytes;
}

bool bs_live_takes_adds(const bs_live *live, const bs_format *format)
{
    /* A native filter that is not whole has a shard that answers nothing. */
    const bool answers = live->state == BS_LIVE_WHOLE
                         || (live->state == BS_LIVE_PARTIAL && !bs_storage_of(format)->has_header);

    return answers && live->bytes > 0 && !live->mixed;
}

bool bs_live_contains(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                      size_t count, bloomswap_answer *answers, bs_error *err)
{
    for (size_t i = 0; i < count; i++)
        answers[i] = BLOOMSWAP_UNAVAILABLE;
    return count == 0 || store->storage->contains(store, layout, members, count, answers, err);
}
