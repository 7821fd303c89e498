/* The encoding guard: tries source rows against the live filter. Redis does not record what bytes
 * an application hashes, and a filter built from other bytes would lack every member. */
#include <stdio.h>

#include "filter/sizing.h"
#include "native/client.h"
#include "rebuild/run.h"
#include "store/member_list.h"

enum { SAMPLE = 1000 };

typedef struct {
    bs_run *run;
    bs_member_list rows;
    bs_sample_result best;
    bs_encoding best_encoding;
} trial;

/* Whether the live filter may have been filled in another way than the new one will be. */
static bool is_in_doubt(const bs_run *run)
{
    const bs_state *state = &run->survey.state;

    /* A column's type can change under unchanged settings. */
    return state->generation == 0 || state->settings != bs_settings_digest(run->spec)
           || (run->spec->format->typed
               && strcmp(state->type, bs_type_names[run->layout.encoding.type]) != 0);
}

static bool take_rows(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_member_list *rows = context;

    /* A set-returning member makes more members than the LIMIT's rows. */
    return bs_member_list_add(rows, members, bs_min(count, SAMPLE - rows->count), err);
}

static bool look_up(bs_run *run, const bs_layout *layout, const bs_bytes *members, size_t count,
                    bloomswap_answer *answers, bs_error *err)
{
    if (layout->format->storage != BS_STORAGE_NATIVE)
        return bs_live_contains(run->redis, run->spec->key, layout, members, count, answers, err);

    bs_client *client = bs_client_new(run->redis, run->spec->key, err);
    const bool ok = client && bs_client_contains(client, members, count, answers, err);
    bs_client_free(client);
    return ok;
}

static bool count_found(bs_run *run, const bs_layout *layout, const bs_bytes *members, size_t count,
                        size_t *found, bs_error *err)
{
    bloomswap_answer answers[SAMPLE];

    if (!bs_wait_tick(&run->waiter, NULL, err)
        || !look_up(run, layout, members, count, answers, err))
        return false;
    *found = 0;
    for (size_t i = 0; i < count; i++)
        *found += answers[i] == BLOOMSWAP_MAYBE;
    return true;
}

/* The share of made-up members that the live filter finds. */
static bool measure_chance(bs_run *run, bs_layout layout, double *chance, bs_error *err)
{
    char texts[SAMPLE][24];
    bs_bytes decoys[SAMPLE];
    size_t found = 0;

    for (size_t i = 0; i < SAMPLE; i++) {
        (void)snprintf(texts[i], sizeof texts[i], "bloomswap decoy %zu", i);
        decoys[i] = bs_text(texts[i]);
    }
    layout.encoding.type = BS_TYPE_STRING;
    layout.encoding.funnel = BS_FUNNEL_UNSET;
    if (!layout.format->exact && !count_found(run, &layout, decoys, SAMPLE, &found, err))
        return false;
    *chance = (double)found / SAMPLE;
    return true;
}

/* Keeps the layout's encoding if it finds more rows than any before it. */
static bool try_layout(trial *self, const bs_layout *layout, bs_error *err)
{
    size_t found = 0;

    if (!count_found(self->run, layout, bs_member_list_items(&self->rows), self->rows.count, &found,
                     err))
        return false;
    if (found > self->best.found) {
        self->best.found = found;
        self->best_encoding = layout->encoding;
    }
    return true;
}

static bool try_encoding(trial *self, bs_encoding encoding, bs_error *err)
{
    const bs_spec *spec = self->run->spec;
    bs_layout layout = {.format = spec->format, .encoding = encoding};
    bs_hash hashes[SAMPLE];
    bs_error unfit;

    return self->best.found == self->rows.count
           || !bs_sizing_live(spec, &self->run->survey.live, &layout, &unfit)
           || !spec->format->hash(&encoding, bs_member_list_items(&self->rows), self->rows.count,
                                  hashes, &unfit)
           || try_layout(self, &layout, err);
}

static bool try_codecs(trial *self, bs_encoding encoding, bs_error *err)
{
    for (encoding.codec = BS_CODEC_STRING; bs_codec_names[encoding.codec]; encoding.codec++)
        if (!try_encoding(self, encoding, err))
            return false;
    return true;
}

static bool try_funnels(trial *self, bs_encoding encoding, bs_error *err)
{
    for (encoding.funnel = BS_FUNNEL_STRING; bs_funnel_names[encoding.funnel]; encoding.funnel++)
        if (!try_encoding(self, encoding, err))
            return false;
    return true;
}

/* Of those that give the same bits, the one nearest to the settings comes first, and stays. */
static bool try_others(trial *self, bs_error *err)
{
    bs_encoding other = self->run->layout.encoding;
    bool ok = true;

    if (self->run->spec->format->storage == BS_STORAGE_REDISSON) {
        ok = try_codecs(self, other, err);
        for (other.type = BS_TYPE_STRING; ok && bs_type_names[other.type]; other.type++)
            ok = try_codecs(self, other, err);
    } else if (self->run->spec->format->typed) {
        /* The funnels cover every type. */
        ok = try_funnels(self, other, err);
        for (other.strategy = BS_STRATEGY_MITZ64; ok && bs_strategy_names[other.strategy];
             other.strategy++)
            ok = try_funnels(self, other, err);
    }
    return ok;
}

static void describe(const bs_format *format, bs_encoding encoding, char *out, size_t size)
{
    if (format->storage == BS_STORAGE_REDISSON)
        (void)snprintf(out, size, "`codec: %s` and `type: %s`", bs_codec_names[encoding.codec],
                       bs_type_names[encoding.type]);
    else
        (void)snprintf(
            out, size, "`strategy: %s` and `funnel: %s`",
            bs_strategy_names[encoding.strategy ? encoding.strategy : BS_STRATEGY_MITZ64],
            bs_funnel_names[encoding.funnel]);
}

static bool judge_mismatch(trial *self, const bs_layout *live_layout, bs_error *err)
{
    bs_run *run = self->run;
    const bs_live *live = &run->survey.live;
    const bs_sample_result ours = self->best;
    char matching[96] = "";
    double fill = 0;
    bs_error refusal;

    if (!bs_live_fill(run->redis, run->spec->key, live_layout, live, &run->waiter, &fill, err)
        || (fill > 0 && !bs_sample_matches(ours) && !try_others(self, err)))
        return false;
    if (self->best.found > ours.found && bs_sample_matches(self->best)
        && !bs_sample_is_blind(self->best))
        describe(live_layout->format, self->best_encoding, matching, sizeof matching);

    /* Rows that such a filter lacks prove nothing; only a match with other settings does. */
    if (!*matching && (fill == 0 || live->state == BS_LIVE_PARTIAL)) {
        if (live_layout->format->typed)
            bs_context_log(&run->context, BS_WARNING,
                           "the live filter is %s, so it cannot show whether these settings hash "
                           "what the application does",
                           fill == 0 ? "empty" : "incomplete");
        return true;
    }
    return bs_run_heed(run, BS_GUARD_ENCODING, bs_guard_encoding(ours, matching, &refusal),
                       &refusal, err);
}

static bool judge(trial *self, bs_error *err)
{
    bs_run *run = self->run;
    const bs_live *live = &run->survey.live;
    bs_layout layout = run->layout;

    self->best.rows = self->rows.count;
    /* An application that was resized and refilled has the planned shape, not the recalled one. */
    if (!bs_sizing_live(run->spec, live, &layout, err)
        || !measure_chance(run, layout, &self->best.chance, err) || !try_layout(self, &layout, err)
        || (live->recalled && layout.shape.bits != run->layout.shape.bits
            && !try_layout(self, &run->layout, err)))
        return false;

    /* Raising `capacity` is the cure for our own overfull filter, and must not be refused where
     * there is no codec to get wrong. */
    const bool trusted = run->survey.state.generation > 0 && !layout.format->typed;
    return (bs_sample_matches(self->best) && (trusted || !bs_sample_is_blind(self->best)))
           || judge_mismatch(self, &layout, err);
}

bool bs_run_check_encoding(bs_run *run, bs_error *err)
{
    const bs_live_state state = run->survey.live.state;
    const bool readable =
        state == BS_LIVE_WHOLE || (state == BS_LIVE_PARTIAL && run->spec->format->typed);
    trial self = {.run = run};

    /* Lifting the guard also spares a slow source the sample. */
    if (!readable || !is_in_doubt(run) || bs_run_allows(run, BS_GUARD_ENCODING))
        return true;

    const bool ok =
        bs_source_sample(run->source, SAMPLE,
                         (bs_member_sink){.take = take_rows, .context = &self.rows}, err)
        && (self.rows.count == 0 || judge(&self, err));
    bs_member_list_free(&self.rows);
    return ok;
}
