/* The fast scan of a table: its pages, a slice at a time, each slice packed into one value. COPY
 * pays for a message on every row. Private to worker/source. */
#ifndef BS_SOURCE_RANGES_H
#define BS_SOURCE_RANGES_H

#include "source/selection.h"

/* Every connection must be in a transaction with the same snapshot. `pages` is the size of the
 * largest table under the selection; rows beyond it are read too. */
bool bs_ranges_scan(const bs_selection *selection, bs_pg *const *pgs, size_t count, int64_t pages,
                    bs_member_sink sink, bs_error *err);

#endif
