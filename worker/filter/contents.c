#include "filter/contents.h"

#include <math.h>

#include "filter/digest.h"
#include "runtime/label.h"

/* A share of a filter that neither chance nor an ordinary day's oddities explain. */
static const double NOTABLE = 0.05;
static const double FEW = BS_FEW_MEMBERS;

bool bs_is_too_full_to_compare(double chance, double expected_misses)
{
    /* If fewer than 30 misses are expected, luck alone could halve their number. */
    return chance > 0.25 && expected_misses < 30;
}

bool bs_contents_has_same_source(const bs_contents *contents)
{
    const bs_spec *spec = contents->spec;
    const bs_state *state = &contents->view->state;

    /* A column's type can change under unchanged settings. */
    return state->generation > 0 && bs_state_is_of(state, spec)
           && (!spec->format->typed || strcmp(state->type, bs_type_names[contents->type]) == 0);
}

bool bs_contents_is_intact(const bs_contents *contents)
{
    const bs_redis_view *view = contents->view;

    return view->state.generation > 0 && !bs_redis_view_is_damaged(view) && !view->state.unsettled
           && !contents->restarted;
}

/* True for a native filter. Its clients answer "unavailable" if it is damaged, and never
 * "absent". */
static bool fails_safe(const bs_contents *contents)
{
    return bs_storage_of(contents->spec->format)->has_header;
}

bool bs_contents_is_lost(const bs_contents *contents)
{
    const bs_comparison *found = &contents->found;
    const bs_redis_view *view = contents->view;
    /* Redisson's clients fail without their config hash, whatever the string holds. */
    const bool unusable = view->live.bare && bs_storage_of(contents->spec->format)->name_config;

    return !fails_safe(contents) && !bs_contents_is_intact(contents)
           && found->live
                  <= (unusable ? 0.5 : NOTABLE) * fmax((double)view->state.rows, found->members);
}

bool bs_contents_may_be_lost(const bs_contents *contents)
{
    const bs_comparison *found = &contents->found;

    /* A live filter of about the right size is more likely the application's own, in another
     * spelling. A much larger one may still be lost: where rows are short-lived, the adds since a
     * flush can far outnumber them. */
    return contents->view->state.generation == 0 && found->gained > found->members / 2
           && (found->live < 0.75 * found->members || found->live > 2 * found->members)
           && bs_contents_check_encoding(contents, &(bs_error){0});
}

/* Whether the swap would drop only a few members. A native filter that has lost a shard cannot be
 * compared, so the rows of the last successful rebuild are used in its place. */
static bool drops_few(const bs_contents *contents)
{
    const bool comparable = !fails_safe(contents) || bs_contents_is_intact(contents);

    return round(contents->found.dropped) <= FEW
           && (comparable || (double)contents->view->state.rows - (double)contents->rows <= FEW);
}

/* A short key whose bytes are all printable may be a bitmap, or someone's text. It counts as a
 * bitmap only if its set bits mostly agree with the source's ids. */
static bool judge_text(const bs_contents *contents, bs_error *err)
{
    const bs_comparison *found = &contents->found;
    bs_live text = contents->view->live;

    if (!text.resembles_text
        || (found->dropped <= found->live / 2
            && (found->gained <= found->members / 2 || found->live <= 2)))
        return true;
    bs_live_mark_foreign(&text, contents->spec->key, "string of text");
    return bs_guard_overwrite(contents->spec, &text, err);
}

/* Judges one table of a source with several. The loss of one table in sixteen is too small a share
 * of the whole to be noticed otherwise. Rows that have only moved to another table do not count. */
static bool judge_table(const bs_contents *contents, const bs_table_loss *loss, bs_guard guard,
                        bs_error *err)
{
    const double lost = (double)(loss->before - loss->now);
    const bool is_compared = !contents->found.sampled && bs_contents_is_intact(contents);

    if (lost == 0 || !bs_contents_has_same_source(contents) || bs_contents_is_lost(contents)
        || (guard == BS_GUARD_SHRINK && lost <= contents->spec->max_shrink * (double)loss->before)
        || (is_compared && contents->found.dropped < lost / 4))
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "check that this table is whole",
                 guard == BS_GUARD_EMPTY ? "%s had %s rows, and is now empty or gone"
                                         : "%s had %s rows, and has lost more than `max_shrink`",
                 loss->label, bs_label_count(loss->before).text);
    return bs_guard_refuse(guard, contents->spec, err);
}

static bool judge_empty(const bs_contents *contents, bs_error *err)
{
    if (contents->rows > 0)
        return judge_table(contents, &contents->emptied, BS_GUARD_EMPTY, err);
    if (round(contents->found.live) <= FEW || bs_contents_is_lost(contents))
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "check the source and the database that `postgres` names",
                 "the source is empty, and the live filter is not");
    return bs_guard_refuse(BS_GUARD_EMPTY, contents->spec, err);
}

/* The rows that the live filter lacks, or lacked until a recheck added them. */
static double count_absent(const bs_contents *contents)
{
    const bs_state *state = &contents->view->state;

    return contents->found.gained
           + (bs_state_is_of(state, contents->spec) ? (double)state->recheck.restored : 0);
}

/* Estimates how many members the application spells in another way. Each such member shows three
 * times: the application has added it, the new filter drops it, and its row is absent in our
 * spelling. So the estimate is the least of those three counts. */
static double count_respelt(const bs_contents *contents)
{
    const bs_comparison *found = &contents->found;
    const bs_state *state = &contents->view->state;
    const double replaced = fmin(found->dropped, count_absent(contents));

    if (!bs_contents_is_intact(contents) || !bs_contents_has_same_source(contents))
        return replaced;
    return fmin(replaced,
                found->live - (double)(state->rows - state->overcount + state->recheck.restored));
}

/* Whether the application has added so many rows in our spelling that it cannot have another. Only
 * this tells a misspelling from a day with an import, sign-ups and deletes, whose counts are the
 * same. */
static bool is_spelling_confirmed(const bs_contents *contents)
{
    return (double)contents->confirmed > fmax(FEW, count_respelt(contents) / 2);
}

/* Whether this rebuild repairs a filter that has lost members. Such a rebuild gains those members
 * back, and drops any that were deleted since. That resembles a misspelling, but is no reason to
 * doubt settings that have worked before. */
static bool is_a_repair(const bs_contents *contents)
{
    const bs_redis_view *view = contents->view;
    /* Only bloomswap builds such a filter, so this is an eviction that took the state too. */
    const bool lost_a_shard =
        fails_safe(contents) && view->state.generation == 0 && view->live.state == BS_LIVE_PARTIAL;

    return bs_contents_is_lost(contents) || lost_a_shard
           || (bs_contents_has_same_source(contents) && !bs_contents_is_intact(contents)
               && strcmp(view->state.failures.guard, bs_guard_names[BS_GUARD_ENCODING]) != 0);
}

static bool seems_respelt(const bs_contents *contents)
{
    const double members = contents->found.members;
    const double respelt = round(count_respelt(contents));
    /* A few members prove nothing, unless they are nearly all that there are. */
    const bool many = (respelt > FEW && respelt > NOTABLE * members)
                      || (respelt >= 3 && respelt >= 0.8 * members);

    return many && !is_a_repair(contents) && !is_spelling_confirmed(contents)
           && !(contents->reads_clock && bs_contents_has_same_source(contents));
}

bool bs_contents_needs_spelling_check(const bs_contents *contents)
{
    const bs_comparison *found = &contents->found;

    if (found->live == 0 || found->too_full || bs_contents_is_lost(contents))
        return false;
    return round(fmin(found->dropped, found->gained)) > 0 || seems_respelt(contents)
           || (found->sampled && !bs_contents_has_same_source(contents));
}

bool bs_misspelling_judge(const bs_misspelling *misspelling, double members, const bs_spec *spec,
                          bs_error *err)
{
    if (members == 0 || misspelling->score < fmin(FEW, members / 2))
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "",
                 "the application hashes other bytes than these settings give: the live filter "
                 "holds the absent rows with %s",
                 misspelling->settings);
    bs_error_remedy(err, "set %s", misspelling->settings);
    return bs_guard_refuse(BS_GUARD_ENCODING, spec, err);
}

bool bs_contents_check_encoding(const bs_contents *contents, bs_error *err)
{
    const bs_comparison *found = &contents->found;

    if (!bs_misspelling_judge(&contents->misspelling, found->members, contents->spec, err))
        return false;
    if (!found->too_full || bs_contents_has_same_source(contents))
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "compare the settings with the application's code",
                 "the live filter is so full that it finds %s of non-members, so it cannot "
                 "show whether these settings hash what the application does",
                 bs_label_percent(found->chance).text);
    return bs_guard_refuse(BS_GUARD_ENCODING, contents->spec, err);
}

static bool judge_encoding(const bs_contents *contents, bs_error *err)
{
    const bs_comparison *found = &contents->found;

    if (bs_contents_is_lost(contents))
        return true;
    if (!bs_contents_check_encoding(contents, err))
        return false;
    if (!seems_respelt(contents))
        return true;
    bs_error_set(err, BS_ERR_REFUSED,
                 "check that `member`, `key` and the format's settings give exactly what the "
                 "application adds, in case and spacing too",
                 "the new filter would drop %s of the live filter's %s members, while %s rows were "
                 "absent from it, so the application seems to spell its members in another way",
                 bs_label_estimate(found->dropped).text, bs_label_estimate(found->live).text,
                 bs_label_estimate(count_absent(contents)).text);
    return bs_guard_refuse(BS_GUARD_ENCODING, contents->spec, err);
}

/* Whether the state's `rows` can be trusted as the size of the set before this scan. For a filter
 * that we never built, that needs the application's adds to confirm that it holds these rows. Until
 * then, the live filter's own count is used. */
static bool knows_last_rows(const bs_contents *contents)
{
    return contents->view->state.generation > 0 || is_spelling_confirmed(contents);
}

static double count_last_rows(const bs_contents *contents)
{
    return knows_last_rows(contents) ? (double)contents->view->state.rows
                                     : round(contents->found.live);
}

/* Whether the source is still growing back after a refusal. A table that is being loaded again
 * comes within `max_shrink` long before it is whole. */
static bool is_being_reloaded(const bs_contents *contents, bs_error *err)
{
    const bs_state *state = &contents->view->state;
    const double before = count_last_rows(contents), rows = (double)contents->rows;
    const bool had_shrunk = strcmp(state->failures.guard, bs_guard_names[BS_GUARD_SHRINK]) == 0
                            || strcmp(state->failures.guard, bs_guard_names[BS_GUARD_EMPTY]) == 0;

    /* Ordinary sign-ups make the rows climb a little too. */
    if (contents->on_demand || !had_shrunk
        || state->failures.settings != bs_settings_digest(contents->spec)
        || rows >= (1 - NOTABLE) * before
        || rows - (double)state->failures.refused_rows <= before / 200)
        return false;
    bs_error_set(err, BS_ERR_REFUSED, "let the load of the source finish",
                 "the source has climbed from %s rows to %s since the last try, and had %s before "
                 "it shrank",
                 bs_label_count((uint64_t)state->failures.refused_rows).text,
                 bs_label_count(contents->rows).text, bs_label_estimate(before).text);
    return true;
}

static bool has_shrunk(const bs_contents *contents, bs_error *err)
{
    const bs_comparison *found = &contents->found;
    const double most = contents->spec->max_shrink;
    const double before = count_last_rows(contents);
    /* Rows that the live filter no longer holds cannot be lost with it. */
    const bool drops = round(found->dropped) > most / 2 * found->live
                       || (fails_safe(contents) && !bs_contents_is_intact(contents));

    if (!drops || before - (double)contents->rows <= most * before)
        return false;
    if (knows_last_rows(contents))
        bs_error_set(err, BS_ERR_REFUSED, "check that the source is whole",
                     "the source shrank from %s rows to %s, by more than `max_shrink` (%g%%)",
                     bs_label_estimate(before).text, bs_label_count(contents->rows).text,
                     100 * most);
    else
        bs_error_set(err, BS_ERR_REFUSED,
                     "check that the source has every table and row that the application adds from",
                     "the live filter holds about %s members, and the source has %s rows, which is "
                     "fewer by more than `max_shrink` (%g%%)",
                     bs_label_estimate(before).text, bs_label_count(contents->rows).text,
                     100 * most);
    return true;
}

static bool judge_shrink(const bs_contents *contents, bs_error *err)
{
    const bs_comparison *found = &contents->found;

    /* Whoever allows an empty filter has allowed it to shrink to that. */
    if (bs_contents_is_lost(contents) || drops_few(contents)
        || (contents->rows == 0 && contents->lifted & 1U << BS_GUARD_EMPTY))
        return true;
    if (has_shrunk(contents, err) || is_being_reloaded(contents, err))
        return bs_guard_refuse(BS_GUARD_SHRINK, contents->spec, err);
    if (!judge_table(contents, &contents->shrunk, BS_GUARD_SHRINK, err))
        return false;
    if (contents->on_demand || contents->view->state.generation == 0
        || bs_contents_has_same_source(contents) || round(found->dropped) <= NOTABLE * found->live)
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "",
                 "the source's settings differ from the last rebuild's, and would drop %s of the "
                 "live filter's %s members; after an edit, a drop of over 5%% must be confirmed, "
                 "whatever `max_shrink` is",
                 bs_label_estimate(found->dropped).text, bs_label_estimate(found->live).text);
    bs_error_remedy(err,
                    "if that is meant, and every worker has this config, confirm it with "
                    "`bloomswap run --rebuild %s`",
                    bs_shell_word_of(contents->spec->name).text);
    return false;
}

size_t bs_contents_judge(const bs_contents *contents, bs_refusal refusals[BS_CONTENT_GUARDS])
{
    size_t refused = 0;

    if (!judge_text(contents, &refusals[refused].error))
        refusals[refused++].guard = BS_GUARD_OVERWRITE;
    if (!judge_empty(contents, &refusals[refused].error))
        refusals[refused++].guard = BS_GUARD_EMPTY;
    if (!judge_encoding(contents, &refusals[refused].error))
        refusals[refused++].guard = BS_GUARD_ENCODING;
    if (!judge_shrink(contents, &refusals[refused].error))
        refusals[refused++].guard = BS_GUARD_SHRINK;
    return refused;
}
