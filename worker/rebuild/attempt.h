/* The work that is due on a filter, as its callers see it. A rebuild is tried again at once if its
 * swap did not settle. If there is no swap, a recheck follows. One report sums it all up. */
#ifndef BS_REBUILD_ATTEMPT_H
#define BS_REBUILD_ATTEMPT_H

#include "rebuild/rebuild.h"

typedef enum {
    BS_OUTCOME_REBUILT,
    BS_OUTCOME_NOT_DUE,
    BS_OUTCOME_BUSY,
    BS_OUTCOME_REFUSED,
    BS_OUTCOME_FAILED,
    BS_OUTCOME_DRY_RUN,
    BS_OUTCOME_RECHECKED,
} bs_outcome;

/* Indexed by value, with NULL at the end: "not_due". */
extern const char *const bs_outcome_names[];

typedef struct {
    bs_outcome outcome;
    /* For busy, refused and failed. For a dry run, the first refusal. For not_due and
     * rechecked, the failure, the loss or the doubt that is left unmended, if there is one. */
    bs_error error;
    const char *reason;  /* static text: why it was due, or why not */
    int64_t next_due_ms; /* for not_due and rechecked: when a rebuild is due, since the epoch; 0 for
                            never */
    int64_t recheck_ms;  /* for not_due: when the recheck is, or 0 */
    bool unsettled;      /* for failed: the filter was swapped, and may lack recent members */
    double seconds;

    uint64_t rows;          /* members scanned */
    uint64_t nulls;         /* rows skipped */
    uint64_t caught_up;     /* members that capture added */
    uint64_t restored;      /* members that rechecks added */
    double pause_ms;        /* the longest that writers were held */
    double monitor_ms;      /* how long the monitor was open; 0 if never */
    uint64_t monitor_tries; /* at the swap */

    bool compared;    /* with the live filter, so that the next two are known */
    uint64_t dropped; /* members of the live filter that the new one lacks */
    uint64_t gained;  /* members of the new filter that the live one lacks */

    bs_shape shape;
    uint64_t bytes;         /* of the new filter, in Redis and in the worker */
    double error_rate;      /* expected of the new filter */
    double live_error_rate; /* dry run: of the live filter, by its fill; negative if none */
    bs_guard_set refusals;  /* the guard that refused; for a dry run, all that would */
} bs_report;

/* For a filter that a poll has found not to be due, or could not read. */
bs_report bs_report_of_poll(const bs_condition *condition);

/* `rebuild` is zeroed, or parked by an earlier call. Returns false if there is no report yet: the
 * rebuild has parked, or the budget has turned it away. Leaves it closed, with no session, unless
 * it has parked, or published a filter to follow. */
bool bs_attempt_rebuild(const bs_spec *spec, const bs_rebuild_options *options, bs_rebuild *rebuild,
                        bs_report *report);

#endif
