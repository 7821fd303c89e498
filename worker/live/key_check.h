/* Whether `key` and `format` name the filter that the application uses. A mistake in either makes a
 * filter that nobody reads, or one that its readers misread. */
#ifndef BS_LIVE_KEY_CHECK_H
#define BS_LIVE_KEY_CHECK_H

#include "filter/guard.h"
#include "live/session.h"

/* Goes by the session's view. Leaves the refusal's guard at BS_GUARD_COUNT if there is none. */
bool bs_key_check(bs_session *session, bs_refusal *refusal, bs_error *err);

#endif
