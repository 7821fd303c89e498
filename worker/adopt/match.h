/* Finds the columns whose members a live filter holds. */
#ifndef BS_ADOPT_MATCH_H
#define BS_ADOPT_MATCH_H

#include "adopt/catalog.h"
#include "adopt/examiner.h"

/* One account of a filter: a column, and any others that the application also adds from. */
typedef struct {
    bs_part *parts;
    size_t count;
    bs_reading reading;
    bs_evidence evidence; /* of them all, as if they were one column */
} bs_match;

enum { BS_KEPT_MATCHES = 4 };

/* Those that account for more of the filter come first. Starts as {0}. */
typedef struct {
    bs_match items[BS_KEPT_MATCHES];
    size_t count;
} bs_matches;

/* Call bs_matches_free whatever this returns. */
bool bs_matches_find(bs_stranger *filter, bs_catalog *catalog, bs_matches *matches, bs_error *err);
void bs_matches_free(bs_matches *matches);

/* The one that is at least likely, and beats all the others; or NULL. */
const bs_match *bs_matches_choose(const bs_matches *matches);

/* NULL if the column is not among its parts. */
const bs_part *bs_match_find(const bs_match *match, const bs_column *column);

#endif
