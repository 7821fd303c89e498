#include "rebuild/recheck.h"

#include "filter/sizing.h"
#include "rebuild/plan.h"
#include "source/reread.h"
#include "store/live_bits.h"
#include "store/shadow.h"

/* Past so many rows, a copy of the filter costs Redis less than more lookups would. */
enum { MOST_LOOKUPS = 100000 };

typedef struct {
    bs_session *session;
    bs_recheck *result;
    bs_shadow *live;
    bs_image *copy; /* or NULL */
} restorer;

/* Keeps only the members that the live filter lacks. */
static bool keep_absent(const restorer *self, bs_bytes *members, size_t *count, bs_error *err)
{
    bloomswap_answer answers[BS_HASH_BATCH];
    size_t kept = 0;

    if (!bs_live_contains(self->session->store, &self->live->layout, members, *count, answers, err))
        return false;
    for (size_t i = 0; i < *count; i++)
        if (answers[i] != BLOOMSWAP_MAYBE)
            members[kept++] = members[i];
    *count = kept;
    return true;
}

/* Takes at most BS_HASH_BATCH. */
static bool restore(restorer *self, const bs_bytes *members, size_t count, bs_error *err)
{
    const bs_layout *layout = &self->live->layout;
    bs_hash hashes[BS_HASH_BATCH];
    bs_bytes absent[BS_HASH_BATCH];
    size_t kept;

    if (!bs_image_sift(self->copy, members, count, absent, &kept, err)
        || !keep_absent(self, absent, &kept, err))
        return false;
    if (!self->session->store->storage->has_bits)
        return bs_shadow_insert(self->live, absent, kept, &self->result->restored, err);
    self->result->restored += kept;
    return layout->format->hash(&layout->encoding, absent, kept, hashes, err)
           && bs_shadow_set_bits(self->live, hashes, kept, err);
}

static bool take_rows(void *owner, const bs_bytes *members, size_t count, bs_error *err)
{
    restorer *self = owner;
    bs_session *session = self->session;

    session->context.phase.done = self->result->rows += count;
    if (!self->copy && self->result->rows > MOST_LOOKUPS && session->store->storage->has_bits) {
        self->copy = bs_live_bits_copy(session->store, &self->live->layout, err);
        if (!self->copy)
            return false;
    }
    for (size_t done = 0; done < count; done += BS_HASH_BATCH)
        if (!restore(self, members + done, bs_min(count - done, BS_HASH_BATCH), err))
            return false;
    return bs_wait_tick(&session->waiter, NULL, err);
}

static const char *find_obstacle(const bs_redis_view *view, const bs_layout *layout,
                                 bs_source_mark now)
{
    const bs_state *state = &view->state;

    if (now.timeline != state->timeline)
        return "PostgreSQL failed over";
    if (strcmp(state->type, bs_type_names[layout->encoding.type]) != 0)
        return "its members' type changed";
    return view->live.mixed ? "a resize was left unfinished" : NULL;
}

bool bs_recheck_run(bs_session *session, bs_source *source, bs_recheck *recheck, bs_error *err)
{
    const bs_spec *spec = session->spec;
    bs_redis_view *view = &session->view;
    const bs_source_mark since = {view->state.horizon, view->state.catalog, view->state.timeline};
    bs_layout layout = bs_plan_shapeless_layout(spec, source);
    restorer self = {.session = session, .result = recheck};
    bs_source_mark now;

    if (!bs_source_take_mark(source, &now, err))
        return false;
    *recheck = (bs_recheck){.obstacle = find_obstacle(view, &layout, now)};
    if (recheck->obstacle)
        return true;
    if (bs_sizing_live(spec, &view->live, &layout, err)
        && bs_lease_widen(session->lease, layout.shape.shards, err))
        self.live = bs_shadow_of_live(session->lease, &layout, view, err);

    const bool ok = self.live
                    && bs_source_reread(source, since, now,
                                        (bs_member_sink){.take = take_rows, .context = &self}, err)
                    && bs_session_record_recheck(session, recheck->restored, err);
    bs_image_free(self.copy);
    bs_shadow_free(self.live);
    return ok;
}
