/* Takes a tiny filter through all that a rebuild does in Redis, by the same code. That finds a
 * denied command, a proxy's rule for scripts or a missing module before any scan. The filter lies
 * in helper keys that expire, in the slot of the real one. */
#ifndef BS_INSPECT_REHEARSAL_H
#define BS_INSPECT_REHEARSAL_H

#include "live/session.h"

/* Rehearses with the format and the capture of the session's filter. */
bool bs_rehearse(const bs_session *real, bs_error *err);

#endif
