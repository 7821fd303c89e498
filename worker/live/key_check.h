/* Checks that `key` and `format` name the filter that the application uses. A mistake in either
 * makes a filter that nobody reads, or one that its readers misread. */
#ifndef BS_LIVE_KEY_CHECK_H
#define BS_LIVE_KEY_CHECK_H

#include "filter/guard.h"
#include "live/session.h"

/* Judges the live key as the session's view has it. If no guard refuses, `refusal->guard` is
 * BS_GUARD_COUNT. Fails only if Redis does. */
bool bs_key_check(bs_session *session, bs_refusal *refusal, bs_error *err);

#endif
