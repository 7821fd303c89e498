/* Stop points in a rebuild. */
#include "hooks.h"
#include "live/session.h"
#include "store/pace.h"

HOOK(bs_session_enter);
HOOK(bs_session_record_success);
HOOK(bs_pace_wait);

/* The start of each phase, under the phase's name. The stop comes after the checks on entry, so
 * the phase itself meets what the test does. */
bool __wrap_bs_session_enter(bs_session *session, const char *phase, bs_error *err)
{
    if (!__real_bs_session_enter(session, phase, err))
        return false;
    hook_stop_at(phase);
    return true;
}

bool __wrap_bs_session_record_success(bs_session *session, bs_state built, bs_error *err)
{
    hook_stop_at("record");
    return __real_bs_session_record_success(session, built, err);
}

/* After the upload's first window of writes. */
bool __wrap_bs_pace_wait(bs_pace *pace, uint32_t shard, size_t bytes, bs_error *err)
{
    if (pace->bytes == 0)
        hook_stop_at("mid_upload");
    return __real_bs_pace_wait(pace, shard, bytes, err);
}
