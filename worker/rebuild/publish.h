/* From a whole shadow to a live filter that lacks no member. */
#ifndef BS_REBUILD_PUBLISH_H
#define BS_REBUILD_PUBLISH_H

#include "rebuild/target.h"

/* Adds the capture's last members and renames, behind its fence if it has one and the live filter
 * is not `lost`. */
bool bs_publish_swap(bs_target *target, bs_capture *capture, bool lost, bs_error *err);
/* Puts back the members whose rows were still to come. */
bool bs_publish_settle(bs_target *target, bs_capture *capture, bs_error *err);

#endif
