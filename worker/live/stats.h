/* What the live filter holds, as far as it tells without giving up all of its bits. */
#ifndef BS_LIVE_STATS_H
#define BS_LIVE_STATS_H

#include "live/session.h"
#include "runtime/member_list.h"

typedef struct {
    bs_live live;
    bs_layout layout;  /* in which applications read it */
    double members;    /* by its fill, or by its own counter */
    double set, fill;  /* its set bits and their share, if its storage has bits */
    double error_rate; /* negative if it is not whole */
    bool comparable;   /* bit by bit, with the planned filter */
} bs_live_stats;

/* Looks afresh, and leaves the session's view alone. With `whole`, no member escapes the count. */
bool bs_live_stats_read(bs_session *session, const bs_layout *planned, bool whole,
                        bs_live_stats *stats, bs_error *err);

/* The part of that for a storage with bits, once `live` and `layout` are set. */
bool bs_live_stats_count_bits(bs_store *store, bool whole, bs_live_stats *stats, bs_error *err);

/* How many of these members the live filter finds. */
bool bs_live_look_up(bs_session *session, const bs_layout *layout, const bs_bytes *members,
                    size_t count, size_t *found, bs_member_list *absent, bs_error *err);
/* The share of non-members that it finds. */
bool bs_measure_false_positives(bs_session *session, const bs_layout *layout, double *chance,
                                bs_error *err);

#endif
