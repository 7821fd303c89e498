/* Compares the new filter with the live one, both ways. Filters of one shape are compared bit by
 * bit. Otherwise a random sample of the rows is looked up, and the rest follows from the counts. */
#ifndef BS_REBUILD_COMPARE_H
#define BS_REBUILD_COMPARE_H

#include "rebuild/target.h"

/* `before` is from just before the scan. */
bool bs_compare(bs_target *target, const bs_live_stats *before, bs_comparison *found,
                bs_error *err);

#endif
