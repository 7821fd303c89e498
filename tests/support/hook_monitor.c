/* The monitor's stop point and protections. hook_swap.c can switch off its count. */
#include "capture/capture.h"
#include "hooks.h"
#include "store/pace.h"

HOOK(bs_capture_read_late_rows);
HOOK(bs_pace_give_way);

/* The monitor has just opened, and `grace` is yet to begin. */
bool __wrap_bs_capture_read_late_rows(bs_capture *capture, bs_error *err)
{
    hook_stop_at("monitoring");
    return hook_is_off("late_rows") || __real_bs_capture_read_late_rows(capture, err);
}

bool __wrap_bs_pace_give_way(bs_pace *pace, uint32_t shard, bs_error *err)
{
    return hook_is_off("give_way") || __real_bs_pace_give_way(pace, shard, err);
}
