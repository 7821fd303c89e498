/* The fast scan of a table. It reads the table by ranges of pages, and PostgreSQL packs the members
 * of a few pages, a slice, into one value. That is faster than COPY, which sends a message for
 * every row. Private to worker/source. */
#ifndef BS_SOURCE_RANGES_H
#define BS_SOURCE_RANGES_H

#include "source/selection.h"

/* Scans on `count` connections, which must all be in transactions with the same snapshot. `pages`
 * is the size of the table, or of its largest partition. Rows beyond that size are read too. */
bool bs_ranges_scan(const bs_selection *selection, bs_pg *const *pgs, size_t count, int64_t pages,
                    bs_member_sink sink, bs_error *err);

#endif
