/* The budget as a protection, and a worker with little memory. */
#include "budget/budget.h"
#include "hooks.h"
#include "runtime/cgroup.h"

HOOK(bs_claim_take);
HOOK(bs_claim_raise);
HOOK(bs_cgroup_memory);

bool __wrap_bs_claim_take(bs_claim *claim, int64_t now_ms)
{
    return hook_is_off("budget") || __real_bs_claim_take(claim, now_ms);
}

bool __wrap_bs_claim_raise(bs_claim *claim, bs_cost cost)
{
    return __real_bs_claim_raise(claim, cost) || hook_is_off("budget");
}

uint64_t __wrap_bs_cgroup_memory(const char *root)
{
    return hook_is_off("more_than_100_mb") ? 100000000 : __real_bs_cgroup_memory(root);
}
