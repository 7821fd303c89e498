/* Finds the other columns that an application adds from, once one is known.
 *
 * A column joins the match if the filter holds those of its members that are in none of the match's
 * columns yet. That rules out a copy of such a column: it has no members of its own, or only the
 * rows that were since deleted from the original. */
#ifndef BS_ADOPT_UNION_H
#define BS_ADOPT_UNION_H

#include "adopt/catalog.h"
#include "adopt/examiner.h"

/* A match is one explanation of where a filter's members come from: a column, and any others that
 * the application also adds from. */
typedef struct {
    bs_part *parts;
    size_t count;
    bs_layout_guess guess;
    bs_evidence evidence; /* for all the parts together, as if they were one column */
} bs_match;

/* Whether the column is one of the match's parts. */
bool bs_match_has(const bs_match *match, const bs_column *column);

/* Adds to the match every column of the catalog that should join it. `match->parts` must have room
 * for all the columns. `best` is an earlier match, or NULL. All that the application adds from has
 * joined that one, so only its parts and this match's own shards are tried. */
bool bs_match_add_columns(bs_match *match, const bs_match *best, bs_unknown_filter *filter,
                          bs_catalog *catalog, bs_error *err);

#endif
