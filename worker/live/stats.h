/* Measures the live filter and looks members up in it, without copying the whole filter. */
#ifndef BS_LIVE_STATS_H
#define BS_LIVE_STATS_H

#include "live/session.h"
#include "runtime/member_list.h"

typedef struct {
    bs_live live;
    bs_layout layout;  /* the layout in which applications read the live filter */
    double members;    /* estimated from the set bits, or from a BF.* filter's counter */
    double set, fill;  /* the number and share of set bits, if the storage has bits */
    double error_rate; /* negative if the filter is not whole */
    bool comparable;   /* it can be compared bit by bit with the planned filter */
} bs_live_stats;

/* Inspects the live filter afresh, and leaves the session's view alone. The bits of a large filter
 * are only sampled, unless `whole` is set. */
bool bs_live_stats_read(bs_session *session, const bs_layout *planned, bool whole,
                        bs_live_stats *stats, bs_error *err);

/* Only counts the bits, and fills the figures that follow from them. The storage must have bits,
 * and `stats->live` and `stats->layout` must be set. */
bool bs_live_stats_count_bits(bs_store *store, bool whole, bs_live_stats *stats, bs_error *err);

/* Looks the members up in the live filter, and sets `found` to the number that it may hold. Appends
 * the others to `absent`, unless that is NULL. */
bool bs_live_look_up(bs_session *session, const bs_layout *layout, const bs_bytes *members,
                     size_t count, size_t *found, bs_member_list *absent, bs_error *err);
/* Looks made-up members up in the live filter, and sets `chance` to the share that it finds. */
bool bs_measure_false_positives(bs_session *session, const bs_layout *layout, double *chance,
                                bs_error *err);

#endif
