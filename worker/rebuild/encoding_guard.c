#include "rebuild/encoding_guard.h"

#include "filter/sizing.h"
#include "format/probe.h"
#include "store/member_list.h"

enum { SAMPLE = 1000 };

typedef struct {
    bs_session *session;
    const bs_layout *planned;
    const bs_bytes *rows;
    bs_sample_result best; /* of the layouts tried so far */
    bs_encoding best_encoding;
} trial;

/* Whether the live filter may have been filled in another way than the new one will be. */
static bool is_in_doubt(const bs_session *session, const bs_layout *planned)
{
    const bs_state *state = &session->view.state;

    /* A column's type can change under unchanged settings. */
    return state->generation == 0 || state->settings != bs_settings_digest(session->spec)
           || (planned->format->typed
               && strcmp(state->type, bs_type_names[planned->encoding.type]) != 0);
}

static bool take_rows(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_member_list *rows = context;

    /* A set-returning member makes more members than the LIMIT's rows. */
    return bs_member_list_add(rows, members, bs_min(count, SAMPLE - rows->count), err);
}

static bool count_found(bs_session *session, const bs_layout *layout, const bs_bytes *members,
                        size_t count, size_t *found, bs_error *err)
{
    bloomswap_answer answers[SAMPLE];

    if (!bs_wait_tick(&session->waiter, NULL, err)
        || !bs_live_contains(session->store, layout, members, count, answers, err))
        return false;
    *found = 0;
    for (size_t i = 0; i < count; i++)
        *found += answers[i] == BLOOMSWAP_MAYBE;
    return true;
}

static bool measure_chance(trial *self, const bs_layout *live, bs_error *err)
{
    const bs_layout layout = bs_non_members_layout(*live);
    bs_non_members batch = {0};
    size_t found = 0;

    bs_non_members_next(&batch, SAMPLE);
    if (!layout.format->exact
        && !count_found(self->session, &layout, batch.members, SAMPLE, &found, err))
        return false;
    self->best.chance = (double)found / SAMPLE;
    return true;
}

/* Keeps the layout's encoding if it finds more rows than any before it. */
static bool try_layout(trial *self, const bs_layout *layout, bs_error *err)
{
    size_t found = 0;

    if (!count_found(self->session, layout, self->rows, self->best.rows, &found, err))
        return false;
    if (found > self->best.found) {
        self->best.found = found;
        self->best_encoding = layout->encoding;
    }
    return true;
}

/* Gives a layout its shape, unless its encoding suits neither the settings nor the rows. */
static bool can_be_tried(const trial *self, bs_layout *layout)
{
    bs_hash hashes[SAMPLE];
    bs_error unfit;

    return bs_sizing_live(self->session->spec, &self->session->view.live, layout, &unfit)
           && layout->format->hash(&layout->encoding, self->rows, self->best.rows, hashes, &unfit);
}

static bool try_other_encodings(trial *self, bs_error *err)
{
    for (unsigned number = 0; self->best.found < self->best.rows; number++) {
        bs_layout layout = *self->planned;

        if (!bs_encoding_vary(layout.format, number, &layout.encoding))
            break;
        if (can_be_tried(self, &layout) && !try_layout(self, &layout, err))
            return false;
    }
    return true;
}

static bool judge_mismatch(trial *self, const bs_layout *layout, bs_error *refusal, bs_error *err)
{
    bs_store *store = self->session->store;
    const bs_live *live = &self->session->view.live;
    const bs_sample_result ours = self->best;
    char matching[96] = "";
    double fill = 0;

    if (!store->storage->fill(store, layout, live, UINT64_MAX, &fill, err))
        return false;
    if (fill > 0 && !bs_sample_matches(ours) && !try_other_encodings(self, err))
        return false;
    if (self->best.found > ours.found && bs_sample_matches(self->best)
        && !bs_sample_is_blind(self->best))
        bs_encoding_describe(layout->format, self->best_encoding, matching, sizeof matching);

    /* Rows that an empty or partial filter lacks prove nothing; a match with other settings does.
     */
    if (*matching || (fill > 0 && live->state == BS_LIVE_WHOLE))
        (void)bs_guard_encoding(ours, matching, refusal);
    else if (layout->format->typed)
        bs_context_log(&self->session->context, BS_WARNING,
                       "the live filter is %s, so it cannot show whether these settings hash what "
                       "the application does",
                       fill == 0 ? "empty" : "incomplete");
    return true;
}

static bool judge(trial *self, bs_error *refusal, bs_error *err)
{
    const bs_redis_view *view = &self->session->view;
    bs_layout layout = *self->planned;

    if (!bs_sizing_live(self->session->spec, &view->live, &layout, err)
        || !measure_chance(self, &layout, err) || !try_layout(self, &layout, err))
        return false;
    /* An application that was resized and refilled has the planned shape, not the recalled one. */
    if (view->live.recalled && layout.shape.bits != self->planned->shape.bits
        && !try_layout(self, self->planned, err))
        return false;

    /* Raising `capacity` is the cure for our own overfull filter, and must not be refused where
     * there is no codec to get wrong. */
    const bool trusted = view->state.generation > 0 && !layout.format->typed;
    if (bs_sample_matches(self->best) && (trusted || !bs_sample_is_blind(self->best)))
        return true;
    return judge_mismatch(self, &layout, refusal, err);
}

bool bs_encoding_guard_ask(bs_session *session, bs_source *source, const bs_layout *planned,
                           bs_error *refusal, bs_error *err)
{
    const bs_live_state state = session->view.live.state;
    const bool readable =
        state == BS_LIVE_WHOLE || (state == BS_LIVE_PARTIAL && planned->format->typed);
    bs_member_list rows = {0};

    if (!readable || !is_in_doubt(session, planned))
        return true;

    bool ok = bs_source_sample(source, SAMPLE,
                               (bs_member_sink){.take = take_rows, .context = &rows}, err);
    if (ok && rows.count > 0)
        ok = judge(&(trial){session, planned, bs_member_list_items(&rows), .best.rows = rows.count},
                   refusal, err);
    bs_member_list_free(&rows);
    return ok;
}
