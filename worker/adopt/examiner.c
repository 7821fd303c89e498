#include "adopt/examiner.h"

#include <math.h>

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

/* Reads the column's largest ids, and gives the very largest as a number. */
static bool read_largest(const bs_examiner *self, bs_member_list *ids, int64_t *largest,
                         bs_error *err)
{
    *largest = 0;
    if (!bs_column_read_largest(self->part.column, ids, err))
        return false;
    if (ids->count > 0)
        (void)bs_decimal_read(bs_member_list_items(ids)[0], largest);
    return true;
}

bool bs_examiner_compare_largest_ids(bs_examiner *self, bs_error *err)
{
    const bs_column *column = self->part.column;
    const double chance = self->guess.chance, by_chance = 2 * IDS_BEYOND * chance + 4;
    BS_SCOPED(bs_member_list) ids = {0}, next = {0}, later_ids = {0};
    /* How many of the largest ids the filter holds, and how many of those that come after them. */
    size_t found, beyond;
    int64_t largest, later;

    if (!read_largest(self, &ids, &largest, err)
        || !list_ids_after(largest, column->deleted, &next, err)
        || !bs_examiner_look_up(self, &next, &beyond, err)
        || !bs_examiner_look_up(self, &ids, &found, err))
        return false;
    /* A large table with no index on the column may take too long to give its largest ids. */
    self->evidence.end_is_unknown = ids.count == 0;
    self->evidence.ids_end_elsewhere = ids.count > 0;
    if (found == 0 || !bs_is_a_match(found, ids.count, chance)
        || bs_is_a_match(beyond, IDS_BEYOND, chance))
        return true;

    /* A row and its add are a moment apart, and new rows keep coming. So the exact comparison waits
     * for that moment, and allows for the ids that the table has gained meanwhile. */
    if (!bs_wait_sleep(column->database->waiter, ADD_DELAY_MS, err)
        || !bs_examiner_look_up(self, &ids, &found, err)
        || !read_largest(self, &later_ids, &later, err))
        return false;
    self->evidence.ids_end_elsewhere =
        found + 1 < ids.count
        || (double)beyond > by_chance + fmax((double)later - (double)largest, 0);
    return true;
}
