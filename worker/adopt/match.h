/* Finds the columns whose members a live filter holds. */
#ifndef BS_ADOPT_MATCH_H
#define BS_ADOPT_MATCH_H

#include "adopt/union.h"

enum { BS_KEPT_MATCHES = 4 };

/* The best matches, with the best first. Starts as {0}. */
typedef struct {
    bs_match items[BS_KEPT_MATCHES];
    size_t count;
} bs_matches;

/* Call bs_matches_free whatever this returns. */
bool bs_matches_find(bs_unknown_filter *filter, bs_catalog *catalog, bs_matches *matches,
                     bs_error *err);
void bs_matches_free(bs_matches *matches);

/* Returns the match that is at least likely and beats all the others, or NULL if there is none. */
const bs_match *bs_matches_choose(const bs_matches *matches);

#endif
