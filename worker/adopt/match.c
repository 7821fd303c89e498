/* A few members of each column are tried in every way to read the filter. A column that passes is
 * examined. Each of the best is then joined by the columns that account for more of the filter. */
#include "adopt/match.h"

#include <stdlib.h>

static bool has_same_members(const bs_member_list *one, const bs_member_list *other)
{
    return bs_bytes_equal(bs_buffer_bytes(&one->bytes), bs_buffer_bytes(&other->bytes));
}

static bool screen(bs_examiner *self, bs_column *column, bool *passed, bs_error *err)
{
    bs_reading *best = &self->reading;

    *passed = false;
    for (size_t i = 0; i < BS_COUNT(column->sample) && !*passed; i++) {
        bs_member_list *sample = &column->sample[i];

        if (sample->count == 0 || (i > 0 && has_same_members(sample, column->sample)))
            continue;
        *best = (bs_reading){0};
        if (!bs_unknown_filter_search(self->filter, sample, column->type.java, best, err))
            return false;
        *passed = bs_sample_is_held(best->finding.found, sample->count, best->chance);
    }
    return true;
}

static bool try_sample(bs_examiner *self, bs_error *err)
{
    bs_member_list sample = {0}, hashes = {0};
    const bool ok = bs_column_sample(self->part.column, self->part.spelling, BS_SEARCH_ROWS,
                                     &sample, &hashes, err)
                    && bs_examiner_await(self, &sample, &self->evidence.found, err);

    self->evidence.sampled = sample.count;
    bs_member_list_free(&sample);
    bs_member_list_free(&hashes);
    return ok;
}

static bool examine(bs_examiner *self, const bs_source_spec *given, bool *passed, bs_error *err)
{
    const bs_column *column = self->part.column;
    const bs_bytes key = self->filter->spec.key;
    bs_evidence *evidence = &self->evidence;

    *evidence = (bs_evidence){
        .chance = self->reading.chance,
        .members = self->reading.members,
        .deleted = (double)column->deleted,
        .names_table = bs_key_mentions(key, column->table_name),
        .names_column = bs_key_mentions(key, column->name),
        .table_given = given->table,
        .member_given = given->member,
    };
    if (!bs_examiner_choose_spelling(self, err) || !try_sample(self, err))
        return false;
    *passed = bs_sample_is_held(evidence->found, evidence->sampled, evidence->chance);
    return !*passed
           || ((column->type.kind != BS_VALUE_INTEGER || bs_examiner_compare_ends(self, err))
               && bs_column_count(column, self->part.spelling, &evidence->values, err));
}

/* Such a column can join another, but is worth no examination of its own once there are enough. */
static bool is_far_too_small(const bs_examiner *self)
{
    const bs_column *column = self->part.column;

    return column->rows > 0 && 4 * (double)(column->rows + column->deleted) < self->reading.members;
}

static bool comes_before(const bs_evidence *one, const bs_evidence *other)
{
    return bs_evidence_beats(one, other)
           || (!bs_evidence_beats(other, one) && bs_evidence_held(one) > bs_evidence_held(other));
}

/* Takes over its parts. */
static void keep(bs_matches *matches, bs_match match)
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
            || !screen(&self, &catalog->columns[i], &passed, err))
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
        keep(best, (bs_match){parts, 1, self.reading, self.evidence});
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
    bs_matches alone = {0};

    bs_context_enter(catalog->waiter->context, "match");
    bs_context_expect(catalog->waiter->context, catalog->count, "columns");

    bool ok = find_columns(filter, catalog, &alone, err);
    for (bs_match *match = alone.items; ok && match < alone.items + alone.count; match++) {
        if (is_accounted_for(matches, match->parts->column))
            continue;
        ok = bs_match_widen(match, filter, catalog, err);
        keep(matches, *match);
        match->parts = NULL;
    }
    bs_matches_free(&alone);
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
