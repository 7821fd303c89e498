/* One rebuild of one filter, from the lease to the record of its outcome. It runs on the calling
 * thread with connections of its own, so any number may run side by side. */
#ifndef BS_REBUILD_REBUILD_H
#define BS_REBUILD_REBUILD_H

#include <stdatomic.h>

#include "filter/spec.h"
#include "runtime/wait.h"

typedef enum {
    BS_OUTCOME_REBUILT,
    BS_OUTCOME_NOT_DUE,
    BS_OUTCOME_BUSY,
    BS_OUTCOME_REFUSED,
    BS_OUTCOME_FAILED,
    BS_OUTCOME_DRY_RUN,
} bs_outcome;

/* Indexed by value, with NULL at the end: "not_due". */
extern const char *const bs_outcome_names[];

typedef struct {
    bs_outcome outcome;
    bs_error error;      /* for busy, refused and failed; for a dry run, the first refusal */
    const char *reason;  /* static text: why it was due, or why not */
    int64_t next_due_ms; /* for not_due: when that ends, since the epoch; 0 for never */
    bool unsettled;      /* for failed: the filter was swapped, and may lack recent members */
    double seconds;

    uint64_t rows;      /* members scanned */
    uint64_t nulls;     /* rows skipped */
    uint64_t caught_up; /* members that capture added */
    double pause_ms;    /* the longest that writers were held */

    bs_shape shape;
    uint64_t bytes;         /* of the new filter, in Redis and in the worker */
    double error_rate;      /* expected of the new filter */
    double live_error_rate; /* dry run: of the live filter, by its fill; negative if none */
    bs_guard_set refusals;  /* the guard that refused; for a dry run, all that would */
} bs_report;

typedef struct {
    bool forced;             /* rebuild whether due or not */
    bool dry_run;            /* read and build; write nothing */
    bool follow;             /* if the filter has `follow`, stay after reporting and follow it */
    bs_guard_set allow;      /* beside the filter's own */
    const atomic_bool *stop; /* once true, the rebuild cleans up and returns */
    bs_observer observer;
    void (*report)(void *owner, const bs_report *report);
} bs_rebuild_options;

/* Asks Redis alone whether bs_rebuild would find work. If not, it has reported why: not_due, or
 * failed. This lets a caller queue for its turn only when there is something to do. */
bool bs_rebuild_is_due(const bs_spec *spec, const bs_rebuild_options *options);

void bs_rebuild(const bs_spec *spec, const bs_rebuild_options *options);

#endif
