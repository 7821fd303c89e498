/* A stop point behind a follower's fence. */
#include "hooks.h"
#include "store/stage.h"

HOOK(bs_stage_clear);

bool __wrap_bs_stage_clear(bs_stage *stage, const uint64_t *indexes, size_t count, bool *done,
                           bs_error *err)
{
    hook_stop_at("clear");
    return __real_bs_stage_clear(stage, indexes, count, done, err);
}
