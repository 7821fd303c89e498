/* The memory that a planned filter takes in the worker, during its rebuild and under `follow`. */
#ifndef BS_REBUILD_COST_H
#define BS_REBUILD_COST_H

#include "budget/admission.h"
#include "rebuild/plan.h"

/* The size that the planned filter will have in Redis, as far as that is known before a scan. */
uint64_t bs_planned_bytes(const bs_plan *plan, const bs_live *live);

/* Claims from the budget the memory for the planned filter, and for its follower if it is to have
 * one. If only the follower has no room, it clears `to_follow`. Fails with BS_ERR_BUSY if the
 * rebuild must wait for room, and with BS_ERR_FAILED if the filter would not fit even alone. */
bool bs_admit_plan(bs_admission *self, const bs_plan *plan, bs_error *err);
/* Fails, with the reason, if bs_admit_plan found no room for the follower. */
bool bs_admission_may_follow(const bs_claim *claim, bs_error *err);

#endif
