/* Makes the question whether a filter is due log a line. */
#include "hooks.h"
#include "live/session.h"

HOOK(bs_session_take_lease);

bool __wrap_bs_session_take_lease(bs_session *session, bs_lease_purpose purpose, bs_error *err)
{
    if (purpose != BS_LEASE_TO_RECHECK && hook_is_off("idle_silence"))
        bs_context_log(&session->context, BS_INFO, "looking");
    return __real_bs_session_take_lease(session, purpose, err);
}
