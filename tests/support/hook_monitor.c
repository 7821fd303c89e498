/* The monitor's stop point and protections. hook_swap.c can switch off its count. */
#include "capture/capture.h"
#include "hooks.h"
#include "store/pace.h"

HOOK(bs_capture_read_rows_promptly);
HOOK(bs_pace_await_monitors);

/* The monitor has just opened, and `grace` is yet to begin. */
bool __wrap_bs_capture_read_rows_promptly(bs_capture *capture, int64_t *left_ms, bs_error *err)
{
    hook_stop_at("monitoring");
    *left_ms = INT32_MAX;
    return hook_is_off("late_rows") || __real_bs_capture_read_rows_promptly(capture, left_ms, err);
}

bool __wrap_bs_pace_await_monitors(bs_pace *pace, uint32_t shard, bs_error *err)
{
    return hook_is_off("give_way") || __real_bs_pace_await_monitors(pace, shard, err);
}
