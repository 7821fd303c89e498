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
    bool to_follow;          /* the caller will go on to apply each change */
    bool may_park;           /* others wait for the caller's thread */
    bs_claim *claim;         /* taken by the caller; NULL: no budget applies */
    bs_guard_set allow;      /* beside the filter's own */
    const atomic_bool *stop; /* once true, the rebuild cleans up and returns */
    bs_observer observer;
    bs_last_shape *last_shape; /* which the caller keeps, in case Redis loses the state */
} bs_rebuild_options;

/* Set the first two, and zero the rest. Each further part appears when its phase is reached. */
typedef struct {
    bs_rebuild_options options;
    bs_session *session;
    bs_condition condition; /* its `work` is what is being done */
    bs_admission admission; /* its `to_follow` is the one that counts */
    bs_source *source;
    bs_recheck recheck;         /* the sum of those that it made while it waited */
    int64_t idle_at_recheck_us; /* the waiter's `idle_us` after the last of them */
    bs_plan plan;
    bs_capture_spec fallback; /* in place of a capture that is broken */
    bs_capture *capture;
    bs_target *target;
    double error_rate; /* as measured, where the server has built the filter; else 0 */
    size_t next_step; /* an index into the list of steps in rebuild.c */
    bool finished;    /* no step is left to run */
    bool published;   /* the new filter is live, has settled and is recorded */
    bool compared; /* the plan has what the swap would drop and gain */
    /* A small filter's wait for `grace` is most of its rebuild, and needs no thread or connection.
     * While parked, it is to be run again between these two times, or else closed. */
    bool parked;
    int64_t resume_from_ms, resume_by_ms;
} bs_rebuild;

/* Succeeds too if the filter turns out not to be due, if it is only to be added to, or if the
 * rebuild parks. */
bool bs_rebuild_run(bs_rebuild *self, bs_error *err);
/* Leaves every refusal in the plan. */
bool bs_rebuild_dry_run(bs_rebuild *self, bs_error *err);

/* Gives back the session and all else, however far the rebuild got. */
void bs_rebuild_close(bs_rebuild *self);

#endif
