#include "hooks.h"
#include "store/stage.h"

HOOK(bs_stage_swap);

/* After the last drain, when only the swap script can still notice anything. First try only. */
bool __wrap_bs_stage_swap(bs_stage *stage, bs_journal *journal, bs_error *err)
{
    static _Thread_local bool tried;

    if (!tried)
        hook_stop_at("swap_script");
    tried = true;
    if (!__real_bs_stage_swap(stage, journal, err))
        return false;
    /* A trigger's fence is still up, and nothing has been put back yet. */
    hook_stop_at("swapped");
    return true;
}
