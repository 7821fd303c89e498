/* Switches off the comparison of a new filter with the live one. */
#include "hooks.h"
#include "rebuild/compare.h"

HOOK(bs_plan_count_live);
HOOK(bs_compare);

bool __wrap_bs_plan_count_live(bs_plan *plan, bs_session *session, bs_error *err)
{
    return hook_is_off("comparison") || __real_bs_plan_count_live(plan, session, err);
}

bool __wrap_bs_compare(bs_target *target, const bs_live_stats *before, bs_comparison *found,
                       bs_error *err)
{
    *found = (bs_comparison){.members = (double)target->rows};
    return hook_is_off("comparison") || __real_bs_compare(target, before, found, err);
}
