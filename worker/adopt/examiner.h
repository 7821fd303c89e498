/* Holds one column against a live filter, with fresh reads of both servers. */
#ifndef BS_ADOPT_EXAMINER_H
#define BS_ADOPT_EXAMINER_H

#include "adopt/column.h"
#include "adopt/evidence.h"
#include "adopt/unknown_filter.h"

/* A column that the application seems to add from. */
typedef struct {
    const bs_column *column;
    bs_spelling spelling;
    bool case_is_unknown; /* no row has a capital, so both cases fit */
} bs_part;

/* Set the first three. */
typedef struct {
    bs_unknown_filter *filter;
    bs_reading reading;
    bs_part part;
    bs_evidence evidence;
} bs_examiner;

/* How many of them the filter holds, in this reading. */
bool bs_examiner_look_up(const bs_examiner *self, bs_member_list *members, size_t *found,
                         bs_error *err);
/* The same, but if only a few are absent, it gives their adds a second to arrive. */
bool bs_examiner_await(const bs_examiner *self, bs_member_list *members, size_t *found,
                       bs_error *err);

/* Sets the part's spelling, and `odd_misses`. */
bool bs_examiner_choose_spelling(bs_examiner *self, bs_error *err);
/* Sets `other_range`. Every table numbers its rows from 1, so a filter of ids holds those of most
 * tables. Only its own ends where it does, or sooner by no more than the rows that were deleted. */
bool bs_examiner_compare_ends(bs_examiner *self, bs_error *err);

#endif
