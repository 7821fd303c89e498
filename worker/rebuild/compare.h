/* Estimates how many members the new filter would drop from the live one, and how many it would
 * gain. Two filters of the same shape are compared bit by bit. Otherwise a random sample of the
 * scanned rows is looked up in the live filter, and the rest follows from the two filters'
 * counts. */
#ifndef BS_REBUILD_COMPARE_H
#define BS_REBUILD_COMPARE_H

#include "rebuild/target.h"

/* `before` describes the live filter just before the scan. It lets the comparison leave out the
 * members that the application has added since. */
bool bs_compare(bs_target *target, const bs_live_stats *before, bs_comparison *found,
                bs_error *err);

#endif
