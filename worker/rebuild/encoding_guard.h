/* The encoding guard: tries source rows against the live filter. Redis does not record what bytes
 * an application hashes, and a filter built from other bytes would lack every member. */
#ifndef BS_REBUILD_ENCODING_GUARD_H
#define BS_REBUILD_ENCODING_GUARD_H

#include "rebuild/session.h"
#include "source/source.h"

/* Leaves `refusal` alone unless the guard refuses the planned layout. */
bool bs_encoding_guard_ask(bs_session *session, bs_source *source, const bs_layout *planned,
                           bs_error *refusal, bs_error *err);

#endif
