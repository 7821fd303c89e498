/* Claims from the budget what one rebuild or recheck needs. The work learns its needs in steps: the
 * connections once it has reached PostgreSQL, the locks once it has probed the source, and the
 * memory once it has sized the filter. Each is claimed before it is used.
 *
 * If the budget has no room, these functions fail with BS_ERR_BUSY, and the scheduler tries again
 * later. */
#ifndef BS_BUDGET_ADMISSION_H
#define BS_BUDGET_ADMISSION_H

#include "budget/budget.h"
#include "live/session.h"

typedef struct {
    /* The caller sets this group of fields. */
    bs_claim *claim; /* with NULL there is no budget, and everything is admitted */
    const bs_session *session;
    /* True if a follower is to run after the rebuild. It is cleared if the budget has no room for
     * another follower. */
    bool to_follow;
    /* True for `check`, which counts the connections of running workers as free. */
    bool is_estimate;
    bs_source *source; /* set as soon as the source is connected */

    /* These functions fill in the rest: what has been claimed so far, and whether a claim was
     * refused. */
    uint64_t connections, bytes;
    bool turned_away;
} bs_admission;

/* Asks PostgreSQL how many connections and locks are free, and claims the connections. Then it
 * probes the source, and claims the locks that the probe has counted. */
bool bs_admit_source(bs_admission *self, bs_error *err);
/* Claims `bytes` of memory for the filter itself, in addition to a fixed amount for buffers. A
 * later call gives the new total, and not an increment. */
bool bs_admit_bytes(bs_admission *self, uint64_t bytes, bs_error *err);
/* Claims `bytes` more, for a copy of the live filter. If the process could never hold that much,
 * even with no other rebuild running, it claims nothing, sets `fits` to false and succeeds. */
bool bs_admit_copy(bs_admission *self, uint64_t bytes, bool *fits, bs_error *err);
/* Sets `turned_away`, and fails with BS_ERR_BUSY. */
bool bs_admission_turn_away(bs_admission *self, bs_error *err);

#endif
