/* Finds the other columns that an application adds from, once one is known.
 *
 * A column joins if the filter holds those of its members that no part has yet. A copy of a part
 * has none such, or no more than the rows that the part has lost. */
#ifndef BS_ADOPT_UNION_H
#define BS_ADOPT_UNION_H

#include "adopt/catalog.h"
#include "adopt/examiner.h"

/* One account of a filter: a column, and any others that the application also adds from. */
typedef struct {
    bs_part *parts;
    size_t count;
    bs_reading reading;
    bs_evidence evidence; /* of them all, as if they were one column */
} bs_match;

/* Whether the column is one of the match's parts. */
bool bs_match_has(const bs_match *match, const bs_column *column);

/* The match must have room for every column of the catalog. */
bool bs_match_widen(bs_match *match, bs_unknown_filter *filter, bs_catalog *catalog, bs_error *err);

#endif
