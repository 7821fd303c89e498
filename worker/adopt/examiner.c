#include "adopt/examiner.h"

#include "base/decimal.h"

enum { IDS_BEYOND = 100, ADD_DELAY_MS = 200, RETRIES = 5, LATE_PER_THOUSAND = 5 };

bool bs_examiner_look_up(const bs_examiner *self, bs_member_list *members, size_t *found,
                         bs_error *err)
{
    const bs_layout *layout = &self->guess.finding.layout;
    const bs_bytes *items = bs_member_list_items(members);
    bs_bytes fit[BS_SEARCH_ROWS];
    size_t count = 0;
    bs_hash hash;

    for (size_t i = 0; i < members->count && count < BS_COUNT(fit); i++)
        if (layout->format->hash(&layout->encoding, &items[i], 1, &hash, err))
            fit[count++] = items[i];
    return bs_live_look_up(self->filter->session, layout, fit, count, found, NULL, err);
}

bool bs_examiner_look_up_with_retries(const bs_examiner *self, bs_member_list *members,
                                      size_t *found, bs_error *err)
{
    for (int retries = 0; bs_examiner_look_up(self, members, found, err); retries++) {
        const size_t absent = members->count - *found;
        /* Waiting is no use to a column that is ruled out, or that lacks more than a few rows. */
        const bool may_be_late = !self->evidence.ids_end_elsewhere && *found > 0
                                 && absent <= 1 + LATE_PER_THOUSAND * *found / 1000;

        if (absent == 0 || !may_be_late || retries == RETRIES)
            return true;
        if (!bs_wait_sleep(self->part.column->database->waiter, ADD_DELAY_MS, err))
            break;
    }
    return false;
}

/* Only rows with capitals, accents or white space at an end tell the spellings apart. A sample may
 * have none of them, so they are searched for. */
bool bs_examiner_choose_spelling(bs_examiner *self, bs_error *err)
{
    bs_member_list members[BS_SPELLINGS] = {0};
    size_t misses[BS_SPELLINGS], found = 0;
    bs_spelling best = BS_AS_IT_IS;

    if (!self->part.column->sql[BS_LOWER_CASE])
        return true;

    bool ok = bs_column_read_odd_rows(self->part.column, members, err);
    for (bs_spelling spelling = 0; spelling < BS_SPELLINGS; spelling++) {
        ok = ok && bs_examiner_look_up(self, &members[spelling], &found, err);
        misses[spelling] = members[spelling].count - found;
        best = misses[spelling] < misses[best] ? spelling : best;
    }
    ok = ok && bs_examiner_look_up_with_retries(self, &members[best], &found, err);
    self->evidence.odd_rows_absent = members[best].count - found;
    self->part.spelling = best;
    self->part.case_is_unknown = misses[best] == misses[best ^ BS_LOWER_CASE];
    for (bs_spelling spelling = 0; spelling < BS_SPELLINGS; spelling++)
        bs_member_list_free(&members[spelling]);
    return ok;
}

static bool list_ids_after(int64_t last, uint64_t gap, bs_member_list *ids, bs_error *err)
{
    uint8_t room[BS_DECIMAL_ROOM];
    int64_t id;

    for (uint64_t i = 1; i <= IDS_BEYOND && !__builtin_add_overflow(last, gap + i, &id); i++) {
        const bs_bytes text = bs_decimal_write(id, room);

        if (!bs_member_list_add(ids, &text, 1, err))
            return false;
    }
    return true;
}

typedef struct {
    bs_member_list ids; /* the column's largest ids */
    int64_t largest;
    /* How many of those ids the filter holds, and how many of the ids that come after them. */
    size_t found, beyond;
} column_end;

static bool read_largest(bs_examiner *self, column_end *end, bs_error *err)
{
    if (!bs_column_read_largest(self->part.column, &end->ids, err))
        return false;
    if (end->ids.count > 0)
        (void)bs_decimal_read(bs_member_list_items(&end->ids)[0], &end->largest);
    return true;
}

/* A row and its add are a moment apart, and new rows keep coming. So the exact comparison waits for
 * that moment, and allows for the ids that the table has gained meanwhile. */
static bool compare_largest_ids_again(bs_examiner *self, column_end *end, bs_error *err)
{
    const double by_chance = 2 * IDS_BEYOND * self->guess.chance + 4;
    column_end later = {0};
    const bool ok = bs_wait_sleep(self->part.column->database->waiter, ADD_DELAY_MS, err)
                    && bs_examiner_look_up(self, &end->ids, &end->found, err)
                    && read_largest(self, &later, err);

    self->evidence.ids_end_elsewhere =
        end->found + 1 < end->ids.count
        || (double)end->beyond > by_chance + (double)later.largest - (double)end->largest;
    bs_member_list_free(&later.ids);
    return ok;
}

bool bs_examiner_compare_largest_ids(bs_examiner *self, bs_error *err)
{
    const double chance = self->guess.chance;
    column_end end = {0};
    bs_member_list next = {0};
    bool ok = read_largest(self, &end, err)
              && list_ids_after(end.largest, self->part.column->deleted, &next, err)
              && bs_examiner_look_up(self, &next, &end.beyond, err)
              && bs_examiner_look_up(self, &end.ids, &end.found, err);

    self->evidence.ids_end_elsewhere = true;
    if (ok && end.found > 0 && bs_is_a_match(end.found, end.ids.count, chance)
        && !bs_is_a_match(end.beyond, IDS_BEYOND, chance))
        ok = compare_largest_ids_again(self, &end, err);
    bs_member_list_free(&next);
    bs_member_list_free(&end.ids);
    return ok;
}
