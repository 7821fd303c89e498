/* Claims from the budget what one rebuild or recheck needs. Those needs come to light in steps, and
 * each is claimed before it is used. Where there is no room, these functions fail with BS_ERR_BUSY,
 * and the scheduler tries again later. */
#ifndef BS_BUDGET_ADMISSION_H
#define BS_BUDGET_ADMISSION_H

#include "budget/budget.h"
#include "live/session.h"

typedef struct {
    /* The caller sets these. */
    bs_claim *claim; /* NULL admits everything */
    const bs_session *session;
    bool to_follow;    /* cleared if the budget can hold no further follower */
    bool is_estimate;  /* for `check`, to which the connections of running workers count as free */
    bs_source *source; /* once it is connected */

    uint64_t connections, bytes; /* that have been claimed */
    bool turned_away;
} bs_admission;

/* Measures the server, claims the connections and the locks, and only then probes the source. */
bool bs_admit_source(bs_admission *self, bs_error *err);
/* Claims so much memory for filters, in place of what it had claimed for them. */
bool bs_admit_bytes(bs_admission *self, uint64_t bytes, bs_error *err);
/* Claims the memory for a copy of the live filter, beside all that it has. Leaves `fits` false if
 * the worker could never hold both. */
bool bs_admit_copy(bs_admission *self, uint64_t bytes, bool *fits, bs_error *err);
/* Notes that there is no room, and fails. */
bool bs_admission_turn_away(bs_admission *self, bs_error *err);

#endif
