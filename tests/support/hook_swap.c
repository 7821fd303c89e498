#include "hooks.h"
#include "store/shadow.h"

HOOK(bs_shadow_swap);

/* After the last drain, when only the swap script can still notice anything. First try only. */
bool __wrap_bs_shadow_swap(bs_shadow *shadow, bs_swap_script *script, void *owner, bs_error *err)
{
    static _Thread_local bool tried;

    if (!tried)
        hook_stop_at("swap_script");
    tried = true;
    if (hook_is_off("count"))
        shadow->gate = NULL;
    if (hook_is_off("short_round_trip"))
        bs_sleep_ms(1);
    if (!__real_bs_shadow_swap(shadow, script, owner, err))
        return false;
    /* A trigger's fence is still up, and nothing has been put back yet. */
    hook_stop_at("swapped");
    return true;
}
