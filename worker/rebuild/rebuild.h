/* One try at rebuilding one filter, from the lease to the record. It runs on the calling thread
 * with connections of its own, so any number may run side by side. */
#ifndef BS_REBUILD_REBUILD_H
#define BS_REBUILD_REBUILD_H

#include "live/assessment.h"
#include "rebuild/cost.h"
#include "rebuild/target.h"
#include "recheck/recheck.h"

typedef struct {
    bool forced;             /* rebuild whether due or not */
    bool only_recheck;       /* a poll has found that no rebuild is due */
    bool dry_run;            /* read and build; write nothing */
    bool to_follow;          /* the caller will follow the filter afterwards */
    bool may_park;           /* other filters wait for the caller's thread */
    bs_claim *claim;         /* the caller's share of the budget; NULL if no budget applies */
    bs_guard_set allow;      /* guards to lift, besides those that the filter's settings lift */
    const atomic_bool *stop; /* once true, the rebuild cleans up and returns */
    bs_observer observer;
    bs_last_shape *last_shape; /* the caller's copy of the shape, in case Redis loses the state */
} bs_rebuild_options;

typedef struct {
    /* The caller sets these two, and zeroes the rest. */
    bs_rebuild_options options;
    bs_session *session;

    /* Each of these is filled in when the rebuild reaches its phase. */
    bs_condition condition; /* what was due when the rebuild began */
    bs_admission admission; /* its `to_follow` is cleared if the filter cannot be followed */
    bs_source *source;
    bs_recheck recheck;         /* totals of the rechecks made while waiting for transactions */
    int64_t idle_at_recheck_us; /* the waiter's `idle_us` after the last of them */
    bs_plan plan;
    bs_capture_spec fallback; /* used if the capture in the settings is broken */
    bs_capture *capture;
    bs_target *target;
    double error_rate; /* measured if the server has built the filter; otherwise 0 */
    size_t next_step;  /* an index into the list of steps in rebuild.c */
    bool finished;     /* no step is left to run */
    bool published;    /* the new filter is live, has settled and is recorded */
    bool compared;     /* `plan.contents` says what the swap would drop and gain */
    /* A small filter's rebuild spends most of its time waiting for `grace`, which needs no thread
     * or connection. So it parks: it gives those up, and bs_rebuild_run returns. The caller must
     * call that again between these two times, or else close the rebuild. */
    bool parked;
    int64_t resume_from_ms, resume_by_ms;
} bs_rebuild;

/* Runs the rebuild until it ends or parks. Success does not mean that there was a swap, which
 * `published` tells: no rebuild may have been due, or a recheck may be enough. */
bool bs_rebuild_run(bs_rebuild *self, bs_error *err);
/* Scans and asks the guards, but takes no lease and writes nothing. Every refusal is left in the
 * plan. */
bool bs_rebuild_dry_run(bs_rebuild *self, bs_error *err);

/* Frees the session and everything else, however far the rebuild got, and zeroes `self`. */
void bs_rebuild_close(bs_rebuild *self);

#endif
