/* From a plan to a filter of the right size that holds the whole source. */
#ifndef BS_REBUILD_SCAN_H
#define BS_REBUILD_SCAN_H

#include "rebuild/cost.h"
#include "rebuild/target.h"

/* Scans a second time if the first shows that the plan's size is wrong. Sets `target` even if it
 * fails. The caller frees it. */
bool bs_scan_to_target(bs_session *session, bs_admission *admission, bs_capture *capture,
                       bs_plan *plan, bs_target **target, bs_error *err);

#endif
