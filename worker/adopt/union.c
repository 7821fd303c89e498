#include "adopt/union.h"

/* A column with this share of new members is no copy of another. */
static const double DISJOINT = 0.9;

typedef struct {
    bs_examiner examiner;
    bs_match *match;
    const bs_part *shard;   /* a part that is another shard of this column; or NULL */
    bs_member_list members; /* a sample; later only those of it that no part has */
    /* The hashes of the sample, and those of them that some part has too. */
    bs_member_list hashes, known;
    size_t sampled, thinned;
    bool overlap_is_unknown;
} candidate;

/* Whether the filter holds the sample. A shard may have too few rows to rule out luck, but its name
 * is evidence too, so the test is weaker for it. */
static bool is_held(const candidate *self, size_t found, size_t sampled)
{
    const double chance = self->match->guess.chance;

    return self->shard ? found > 0 && bs_is_a_match(found, sampled, chance)
                       : bs_sample_is_held(found, sampled, chance);
}

static bool try_small_sample(candidate *self, bs_column *column, bool *passed, bs_error *err)
{
    size_t found;

    *passed = false;
    for (size_t i = 0; i < BS_COUNT(column->sample) && !*passed; i++) {
        if (!bs_examiner_look_up(&self->examiner, &column->sample[i], &found, err))
            return false;
        *passed = is_held(self, found, column->sample[i].count);
    }
    return true;
}

static bool is_new(void *owner)
{
    candidate *self = owner;
    const bs_bytes hash = bs_member_list_items(&self->hashes)[self->thinned++];
    const bs_bytes *known = bs_member_list_items(&self->known);

    for (size_t i = 0; i < self->known.count; i++)
        if (bs_bytes_equal(known[i], hash))
            return false;
    return true;
}

/* Whether to search this part for the candidate's members. Comparing every shard with every other
 * would take too many queries, so the first shard stands for the rest. The others are searched only
 * if an overlap has been found, or if they have the candidate's table name in another database. */
static bool may_overlap(const candidate *self, const bs_part *part)
{
    const bs_column *own = self->examiner.part.column;

    return part == self->shard || self->known.count > 0 || !bs_columns_are_shards(part->column, own)
           || strcmp(part->column->table, own->table) == 0;
}

static bool sample_new_members(candidate *self, bs_error *err)
{
    const bs_part *own = &self->examiner.part;
    const bs_match *match = self->match;

    if (!bs_column_sample(own->column, own->spelling, BS_SEARCH_ROWS, &self->members, &self->hashes,
                          err))
        return false;
    self->sampled = self->members.count;
    for (const bs_part *part = match->parts; part < match->parts + match->count; part++) {
        if (self->known.count == self->hashes.count || self->overlap_is_unknown)
            break;
        if (may_overlap(self, part)
            && !bs_column_find_hashes(part->column, part->spelling, &self->hashes, &self->known,
                                      &self->overlap_is_unknown, err))
            return false;
    }
    if (self->hashes.count == self->members.count)
        bs_member_list_thin(&self->members, is_new, self);
    return true;
}

/* Whether the candidate explains members that the match does not yet. It has `values` distinct
 * values, and `share` of them are in no part. */
static bool accounts_for_more(const candidate *self, double values, double share)
{
    const bs_evidence *all = &self->match->evidence;

    /* A part was too large to search, so only the filter's count of members can tell. */
    if (self->overlap_is_unknown)
        return self->shard
               || (bs_evidence_unexplained(all) > 0 && all->values + values < 1.05 * all->members);
    /* A copy still has the rows that its table has lost, and a sample can overstate those. Of two
     * columns that overlap, the larger is the one to start from. */
    return share >= DISJOINT
           || (share * values > 2 * all->deleted && values <= all->values
               && !all->ids_end_elsewhere);
}

static void join(const candidate *self, double values, size_t found)
{
    const bs_examiner *own = &self->examiner;
    bs_evidence *all = &self->match->evidence;

    all->sampled += self->members.count;
    all->found += found;
    all->odd_rows_absent += own->evidence.odd_rows_absent;
    all->values += values;
    /* Only one shard has the highest id, so it is enough that one of them ends where the filter
     * does. Deleted rows count only for shards, since those of a table such as a queue would
     * explain any number of members. */
    all->ids_end_elsewhere &= !self->shard || own->evidence.ids_end_elsewhere;
    all->deleted += self->shard ? (double)own->part.column->deleted : 0;
    self->match->parts[self->match->count++] = own->part;
}

static bool consider(candidate *self, bs_column *column, bs_error *err)
{
    bs_examiner *own = &self->examiner;
    bool passed;
    size_t found;
    double values;

    if (!try_small_sample(self, column, &passed, err))
        return false;
    if (!passed)
        return true;
    if (!bs_examiner_choose_spelling(own, err) || !sample_new_members(self, err)
        || !bs_examiner_look_up(own, &self->members, &found, err))
        return false;
    if (!is_held(self, found, self->members.count))
        return true;
    if (!bs_column_count(column, own->part.spelling, &values, err))
        return false;

    const double share = (double)self->members.count / (double)self->sampled;
    if (!accounts_for_more(self, values, share))
        return true;
    /* These come last, since they may wait for the application's adds. */
    if (!bs_examiner_look_up_with_retries(own, &self->members, &found, err)
        || (column->type.kind == BS_VALUE_INTEGER && !bs_examiner_compare_largest_ids(own, err)))
        return false;
    if (!(own->evidence.ids_end_elsewhere || own->evidence.end_is_unknown) || self->shard)
        join(self, share * values, found);
    return true;
}

bool bs_match_has(const bs_match *match, const bs_column *column)
{
    for (size_t i = 0; i < match->count; i++)
        if (match->parts[i].column == column)
            return true;
    return false;
}

static const bs_part *find_shard(const bs_match *match, const bs_column *column)
{
    for (size_t i = 0; i < match->count; i++)
        if (bs_columns_are_shards(match->parts[i].column, column))
            return &match->parts[i];
    return NULL;
}

bool bs_match_add_columns(bs_match *match, const bs_match *best, bs_unknown_filter *filter,
                          bs_catalog *catalog, bs_error *err)
{
    bool ok = true;

    for (size_t i = 0; ok && i < catalog->count; i++) {
        bs_column *column = &catalog->columns[i];
        candidate self = {{filter, match->guess, .part.column = column},
                          match,
                          .shard = find_shard(match, column)};

        /* A match whose ids end elsewhere than the filter's is wrong, unless another shard has the
         * largest ids. So only its shards are considered. */
        const bool may_join =
            self.shard
            || (!match->evidence.ids_end_elsewhere && (!best || bs_match_has(best, column)));

        if (!may_join || bs_match_has(match, column))
            continue;
        ok = bs_wait_tick(catalog->waiter, NULL, err) && consider(&self, column, err);
        bs_member_list_free(&self.members);
        bs_member_list_free(&self.hashes);
        bs_member_list_free(&self.known);
    }
    return ok;
}
