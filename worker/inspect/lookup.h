/* Looks members up in a live filter and adds them to it, as an application would. */
#ifndef BS_INSPECT_LOOKUP_H
#define BS_INSPECT_LOOKUP_H

#include "live/session.h"

/* Fills every answer. Returns false, saying why, if any is BLOOMSWAP_UNAVAILABLE. */
bool bs_lookup_contains(bs_session *session, const bs_bytes *members, size_t count,
                        bloomswap_answer *answers, bs_error *err);
/* Fails if there is no filter to add to. */
bool bs_lookup_add(bs_session *session, const bs_bytes *members, size_t count, bs_error *err);

/* Reads the live filter's present layout, and fails if there is no whole filter. If the format
 * needs a Java type and the config gives none, it comes from the state, or else from PostgreSQL.
 * This also refreshes the session's view.
 *
 * For BF.* the shape is that of the first sub-filter, and cannot be used to compute bit
 * positions. */
bool bs_lookup_layout(bs_session *session, bs_layout *layout, bs_error *err);

#endif
