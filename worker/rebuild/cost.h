/* The memory that a planned filter takes in the worker, during its rebuild and under `follow`. */
#ifndef BS_REBUILD_COST_H
#define BS_REBUILD_COST_H

#include "budget/admission.h"
#include "rebuild/plan.h"

/* The size that the planned filter will have in Redis, as far as that is known before a scan. */
uint64_t bs_planned_bytes(const bs_plan *plan, const bs_live *live);

/* Claims the memory for the planned filter, and what its follower will keep. Fails for good if
 * the filter could not fit even alone. */
bool bs_admit_plan(bs_admission *self, const bs_plan *plan, bs_error *err);
/* Fails, with the reason, if bs_admit_plan found no room for the follower. */
bool bs_admission_may_follow(const bs_claim *claim, bs_error *err);

#endif
