/* Finds the other columns that an application adds from, once one is known.
 *
 * A column joins if the filter holds those of its members that no part has yet. A copy of a part
 * has none such, or no more than the rows that the part has lost. */
#ifndef BS_ADOPT_UNION_H
#define BS_ADOPT_UNION_H

#include "adopt/match.h"

/* The match must have room for every column of the catalog. */
bool bs_match_widen(bs_match *match, bs_stranger *filter, bs_catalog *catalog, bs_error *err);

#endif
