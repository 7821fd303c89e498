/* Compares one column with a live filter, by fresh reads of both PostgreSQL and Redis. */
#ifndef BS_ADOPT_EXAMINER_H
#define BS_ADOPT_EXAMINER_H

#include "adopt/column.h"
#include "adopt/evidence.h"
#include "adopt/unknown_filter.h"

/* A part is one of the columns whose values the application seems to add to the filter, with the
 * spelling that it uses. */
typedef struct {
    const bs_column *column;
    bs_spelling spelling;
    bool case_is_unknown; /* no row has a capital, so both cases fit */
} bs_part;

/* The caller sets `filter`, `guess` and `part.column`. The functions below fill in the rest of
 * `part`, and some of `evidence`. */
typedef struct {
    bs_unknown_filter *filter;
    bs_layout_guess guess;
    bs_part part;
    bs_evidence evidence;
} bs_examiner;

/* Counts how many of these members the filter holds now, if the guess at its layout is right. A
 * member that the layout cannot encode counts as absent. */
bool bs_examiner_look_up(const bs_examiner *self, bs_member_list *members, size_t *found,
                         bs_error *err);
/* The same, but if only a few are absent it tries again for up to a second, since their adds may be
 * on their way. */
bool bs_examiner_look_up_with_retries(const bs_examiner *self, bs_member_list *members,
                                      size_t *found, bs_error *err);

/* Finds the spelling in which the filter holds the most rows. Sets the part's spelling, and
 * `odd_rows_absent` in the evidence. */
bool bs_examiner_choose_spelling(bs_examiner *self, bs_error *err);
/* Sets `ids_end_elsewhere` in the evidence. Every table numbers its rows from 1, so a filter of ids
 * holds the ids of most tables. What marks the true source is that its largest id is the filter's
 * largest, or is smaller by no more than the number of deleted rows. */
bool bs_examiner_compare_largest_ids(bs_examiner *self, bs_error *err);

#endif
