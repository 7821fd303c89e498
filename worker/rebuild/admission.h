/* What a rebuild costs, and whether the budget has room for that. Its needs come to light in steps,
 * and it claims each before it uses it. Where there is no room, these fail with BS_ERR_BUSY. */
#ifndef BS_REBUILD_ADMISSION_H
#define BS_REBUILD_ADMISSION_H

#include "filter/budget.h"
#include "rebuild/plan.h"

/* Set the first four, and the source once it is connected. */
typedef struct {
    bs_claim *claim; /* NULL admits everything */
    const bs_session *session;
    bool to_follow; /* cleared if the budget can hold no further follower */
    bool foretells; /* for the workers that may be running, so their connections count as free */
    bs_source *source;
    uint64_t connections, bytes;
    bool turned_away;
} bs_admission;

/* Measures the server, claims the connections and the locks, and only then probes the source. */
bool bs_admit_source(bs_admission *self, bs_error *err);
/* Claims the memory for a copy of the live filter, beside all that it has. Leaves `fits` false if
 * the worker could never hold both. */
bool bs_admit_copy(bs_admission *self, uint64_t bytes, bool *fits, bs_error *err);
/* Claims the memory for the planned filter, and what its follower will keep. Fails for good if
 * the filter could not fit even alone. */
bool bs_admit_plan(bs_admission *self, const bs_plan *plan, bs_error *err);
/* Fails, with the reason, if that last found no room for the follower. */
bool bs_admission_may_follow(const bs_claim *claim, bs_error *err);

/* The size that the planned filter will have, as far as that is known before a scan. */
uint64_t bs_planned_bytes(const bs_plan *plan, const bs_live *live);

#endif
