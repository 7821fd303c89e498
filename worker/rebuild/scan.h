/* The scan phase of a rebuild, which reads the whole source into a new filter of the right size. */
#ifndef BS_REBUILD_SCAN_H
#define BS_REBUILD_SCAN_H

#include "rebuild/cost.h"
#include "rebuild/target.h"

/* Makes the target and fills it. If the scan shows that the plan's size is wrong, it resizes the
 * plan and scans a second time. The caller frees `*target`, even after a failure. */
bool bs_scan_to_target(bs_session *session, bs_admission *admission, bs_capture *capture,
                       bs_plan *plan, bs_target **target, bs_error *err);

#endif
