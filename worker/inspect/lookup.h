/* A configured filter, used as its applications use it. */
#ifndef BS_INSPECT_LOOKUP_H
#define BS_INSPECT_LOOKUP_H

#include "live/session.h"

typedef struct {
    bs_session *session;
    bs_type column_type; /* unset until PostgreSQL has been asked */
} bs_lookup;

/* Fills every answer. Returns false, saying why, if any is BLOOMSWAP_UNAVAILABLE. */
bool bs_lookup_contains(bs_lookup *lookup, const bs_bytes *members, size_t count,
                        bloomswap_answer *answers, bs_error *err);
/* Fails if there is no filter to add to. */
bool bs_lookup_add(bs_lookup *lookup, const bs_bytes *members, size_t count, bs_error *err);

/* The live filter's layout as it is now, with the Java type resolved. Fails if there is no filter.
 * Renews the state and the live key in the session's view. For BF.* the shape is the first
 * sub-filter's, and only RedisBloom's own hashing matches it. */
bool bs_lookup_layout(bs_lookup *lookup, bs_layout *layout, bs_error *err);

#endif
