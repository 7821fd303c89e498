/* The search has three steps. A few members of each column are tried in every layout that the
 * filter could have. A column that passes is examined with a larger sample. Then each of the best
 * columns is joined by the other columns that account for more of the filter. */
#include "adopt/match.h"

#include <stdlib.h>

static bool has_same_members(const bs_member_list *one, const bs_member_list *other)
{
    return bs_bytes_equal(bs_buffer_bytes(&one->bytes), bs_buffer_bytes(&other->bytes));
}

static bool try_small_sample(bs_examiner *self, bs_column *column, bool *passed, bs_error *err)
{
    bs_layout_guess *best = &self->guess;

    *passed = false;
    for (size_t i = 0; i < BS_COUNT(column->sample) && !*passed; i++) {
        bs_member_list *sample = &column->sample[i];

        if (sample->count == 0 || (i > 0 && has_same_members(sample, column->sample)))
            continue;
        *best = (bs_layout_guess){0};
        if (!bs_unknown_filter_search(self->filter, sample, column->type.java, best, err))
            return false;
        *passed = bs_sample_is_held(best->finding.found, sample->count, best->chance);
    }
    return true;
}

static bool try_large_sample(bs_examiner *self, bs_error *err)
{
    BS_SCOPED(bs_member_list) sample = {0}, hashes = {0};
    const bool ok = bs_column_sample(self->part.column, self->part.spelling, BS_SEARCH_ROWS,
                                     &sample, &hashes, err)
                    && bs_examiner_look_up_with_retries(self, &sample, &self->evidence.found, err);

    self->evidence.sampled = sample.count;
    return ok;
}

static bool examine(bs_examiner *self, const bs_source_spec *given, bool *passed, bs_error *err)
{
    const bs_column *column = self->part.column;
    const bs_bytes key = self->filter->spec.key;
    bs_evidence *evidence = &self->evidence;

    *evidence = (bs_evidence){
        .chance = self->guess.chance,
        .members = self->guess.members,
        .deleted = (double)column->deleted,
        .names_table = bs_key_mentions(key, column->table_name),
        .names_column = bs_key_mentions(key, column->name),
        .table_given = given->table,
        .member_given = given->member,
    };
    if ((column->type.kind == BS_VALUE_INTEGER && !bs_examiner_compare_largest_ids(self, err))
        || !bs_examiner_choose_spelling(self, err) || !try_large_sample(self, err))
        return false;
    *passed = bs_sample_is_held(evidence->found, evidence->sampled, evidence->chance);
    return !*passed || bs_column_count(column, self->part.spelling, &evidence->values, err);
}

/* A column with far fewer rows than the filter has members can still join another one later. But
 * once the list of matches is full, it is not worth examining by itself. */
static bool is_far_too_small(const bs_examiner *self)
{
    const bs_column *column = self->part.column;

    return column->rows > 0 && 4 * (double)(column->rows + column->deleted) < self->guess.members;
}

static bool comes_before(const bs_evidence *one, const bs_evidence *other)
{
    return bs_evidence_beats(one, other)
           || (!bs_evidence_beats(other, one) && bs_evidence_held(one) > bs_evidence_held(other));
}

/* Inserts the match by its rank, and drops the worst if the list is full. The list then owns the
 * match's parts. */
static void insert_by_rank(bs_matches *matches, bs_match match)
{
    for (size_t at = 0; at < matches->count; at++) {
        const bs_match displaced = matches->items[at];

        if (comes_before(&match.evidence, &displaced.evidence)) {
            matches->items[at] = match;
            match = displaced;
        }
    }
    if (matches->count < BS_KEPT_MATCHES)
        matches->items[matches->count++] = match;
    else
        free(match.parts);
}

static bool find_columns(bs_unknown_filter *filter, bs_catalog *catalog, bs_matches *best,
                         bs_error *err)
{
    for (size_t i = 0; i < catalog->count && filter->stats.members > 0; i++) {
        bs_examiner self = {filter, .part.column = &catalog->columns[i]};
        bool passed;

        catalog->waiter->context->phase.done++;
        if (!bs_wait_tick(catalog->waiter, NULL, err)
            || !try_small_sample(&self, &catalog->columns[i], &passed, err))
            return false;
        if (!passed || (best->count == BS_KEPT_MATCHES && is_far_too_small(&self)))
            continue;
        if (!examine(&self, catalog->spec, &passed, err))
            return false;
        if (!passed)
            continue;

        bs_part *parts = bs_alloc(catalog->count, sizeof *parts, err);
        if (!parts)
            return false;
        parts[0] = self.part;
        insert_by_rank(best, (bs_match){parts, 1, self.guess, self.evidence});
    }
    return true;
}

static bool is_accounted_for(const bs_matches *matches, const bs_column *column)
{
    for (size_t i = 0; i < matches->count; i++)
        if (bs_match_has(&matches->items[i], column))
            return true;
    return false;
}

bool bs_matches_find(bs_unknown_filter *filter, bs_catalog *catalog, bs_matches *matches,
                     bs_error *err)
{
    BS_SCOPED(bs_matches) alone = {0};

    bs_context_enter(catalog->waiter->context, "match");
    bs_context_expect(catalog->waiter->context, catalog->count, "columns");

    bool ok = find_columns(filter, catalog, &alone, err);
    for (bs_match *match = alone.items; ok && match < alone.items + alone.count; match++) {
        const bool has_best = matches->count > 0 && !matches->items->evidence.ids_end_elsewhere;
        const bool has_sure_match =
            has_best && bs_evidence_confidence(&matches->items->evidence) == BS_SURE;

        if (is_accounted_for(matches, match->parts->column)
            || (has_sure_match && match->evidence.ids_end_elsewhere))
            continue;
        ok = bs_match_add_columns(match, has_best ? matches->items : NULL, filter, catalog, err);
        insert_by_rank(matches, *match);
        match->parts = NULL;
    }
    return ok;
}

void bs_matches_free(bs_matches *matches)
{
    for (size_t i = 0; i < matches->count; i++)
        free(matches->items[i].parts);
}

const bs_match *bs_matches_choose(const bs_matches *matches)
{
    const bs_match *first = matches->items;

    if (matches->count == 0 || bs_evidence_confidence(&first->evidence) == BS_UNCLEAR)
        return NULL;
    for (size_t i = 1; i < matches->count; i++)
        if (!bs_evidence_beats(&first->evidence, &matches->items[i].evidence))
            return NULL;
    return first;
}
