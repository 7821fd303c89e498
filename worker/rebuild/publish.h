/* The last two phases that change the filter: the swap, and the settling after it. */
#ifndef BS_REBUILD_PUBLISH_H
#define BS_REBUILD_PUBLISH_H

#include "rebuild/target.h"

/* Adds the capture's last members to the shadow, and renames the shadow over the live key. This
 * happens behind the capture's fence if it has one, unless the live filter is `lost`. If the swap
 * can miss members, the state is marked as unsettled first. */
bool bs_publish_swap(bs_target *target, bs_capture *capture, bool lost, bs_error *err);
/* Puts back the members whose rows were still to come. */
bool bs_publish_settle(bs_target *target, bs_capture *capture, bs_error *err);

#endif
