/* Does the work that is due on a filter, and sums it up in one report. If a rebuild's swap did not
 * settle, it rebuilds again at once. If there was no swap, it goes on to a recheck. */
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
    /* For busy, refused and failed, this says why. For a dry run, it is the first refusal. For
     * not_due and rechecked, it is set only if the filter still has a problem, such as an earlier
     * failure. */
    bs_error error;
    const char *reason; /* static text: why it was due, or why not */
    /* For not_due and rechecked: when a rebuild is due, since the epoch; 0 for never. */
    int64_t next_due_ms;
    int64_t recheck_ms; /* for not_due: when the next recheck is due; 0 for never */
    bool unsettled;     /* for failed: the filter was swapped, and may lack recent members */
    double seconds;

    uint64_t rows;          /* members scanned */
    uint64_t nulls;         /* rows that were skipped because their member is NULL */
    uint64_t caught_up;     /* members that capture added */
    uint64_t restored;      /* members that rechecks added */
    double pause_ms;        /* the longest that writers were held */
    double monitor_ms;      /* how long the monitor was open; 0 if never */
    uint64_t monitor_tries; /* tries at the swap while the monitor was open */

    bool compared;    /* the new filter was compared with the live one, so the next two are known */
    uint64_t dropped; /* members of the live filter that the new one lacks */
    uint64_t gained;  /* members of the new filter that the live one lacks */

    bs_shape shape;
    uint64_t bytes;         /* of the new filter, in Redis and in the worker */
    double error_rate;      /* expected of the new filter */
    double live_error_rate; /* dry run: of the live filter, by its fill; negative if none */
    bs_guard_set refusals;  /* the guard that refused; for a dry run, all that would */
} bs_report;

/* Makes the report for a filter that needs no work, or that could not be read. */
bs_report bs_report_of_poll(const bs_condition *condition);

/* Runs a rebuild or a recheck, whichever is due. Pass a zeroed `rebuild`, or one that an earlier
 * call has left parked.
 *
 * Returns false if there is no report yet, because the rebuild has parked or the budget has no room
 * for it. `rebuild` is left open if it has parked, or if it has published a filter that the caller
 * is to follow. Otherwise it is closed, and its `session` is NULL. */
bool bs_attempt_rebuild(const bs_spec *spec, const bs_rebuild_options *options, bs_rebuild *rebuild,
                        bs_report *report);

#endif
