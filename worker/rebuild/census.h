/* What the live filter holds, as far as it tells without giving up all of its bits. */
#ifndef BS_REBUILD_CENSUS_H
#define BS_REBUILD_CENSUS_H

#include "rebuild/session.h"

typedef struct {
    bs_live live;
    bs_layout layout;  /* in which applications read it */
    double members;    /* by its fill, or by its own counter */
    double set, fill;  /* its set bits and their share, if its storage has bits */
    double error_rate; /* negative if it is not whole */
    bool comparable;   /* bit by bit, with the planned filter */
} bs_census;

/* Looks afresh, and leaves the session's view alone. With `whole`, no member escapes the count. */
bool bs_census_take(bs_session *session, const bs_layout *planned, bool whole, bs_census *census,
                    bs_error *err);

/* The part of that for a storage with bits, once `live` and `layout` are set. */
bool bs_census_count_bits(bs_store *store, bool whole, bs_census *census, bs_error *err);

/* How many of these members the live filter finds. */
bool bs_census_look_up(bs_session *session, const bs_layout *layout, const bs_bytes *members,
                       size_t count, size_t *found, bs_error *err);
/* The share of non-members that it finds. */
bool bs_census_chance(bs_session *session, const bs_layout *layout, double *chance, bs_error *err);

#endif
