/* A stop point behind a follower's fence. */
#include "hooks.h"
#include "store/shadow_bits.h"

HOOK(bs_shadow_clear_bits);

bool __wrap_bs_shadow_clear_bits(bs_shadow *shadow, const uint64_t *indexes, size_t count,
                                 bool *done, bs_error *err)
{
    hook_stop_at("clear");
    return __real_bs_shadow_clear_bits(shadow, indexes, count, done, err);
}
