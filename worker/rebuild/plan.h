/* The size and layout of the filter that a rebuild means to publish, and the guards that refuse it.
 *
 * Making a plan writes to no server. A guard's refusal is added to `refusals`, and does not make
 * these functions fail. So `check` and a dry run use the same plan as a rebuild, and can list every
 * refusal. */
#ifndef BS_REBUILD_PLAN_H
#define BS_REBUILD_PLAN_H

#include "filter/contents.h"
#include "live/stats.h"
#include "source/source.h"

typedef struct {
    bs_layout layout;
    uint64_t rows;      /* how many the source should have; may be 0 if the size ignores it */
    bool server_builds; /* Redis cannot load a finished filter, so the scan sends it each member */
    uint64_t monitor_bytes; /* the memory that Redis may spend on our MONITOR connection */
    bs_live_stats live;     /* the live filter, just before the scan */
    bs_contents contents;   /* the evidence for the guards that judge what the filter holds */
    size_t refused;         /* the number of refusals */
    bs_refusal refusals[BS_GUARD_COUNT]; /* in the order of asking */
} bs_plan;

/* Sizes the filter from the session's view, and asks the guards that need no scan. `allow` lifts
 * guards in addition to those that the filter's settings lift.
 *
 * It may bring the session's view up to date: it reads the view again once the number of shards is
 * known, and marks as partial a string that turns out to be this filter without its config. */
bool bs_plan_make(bs_plan *plan, bs_session *session, bs_source *source, bs_guard_set allow,
                  bs_error *err);

/* A filter must be sized before the scan, from an estimate. If the `rows` that the scan found call
 * for another size, this changes the layout and sets `resized`. The caller must then scan again. */
bool bs_plan_resize(bs_plan *plan, const bs_session *session, uint64_t rows, bool *resized,
                    bs_error *err);

/* Measures the live filter, and stores the result in `plan->live`. */
bool bs_plan_count_live(bs_plan *plan, bs_session *session, bs_error *err);

/* Asks the guard `memory` whether Redis has room for a shadow of this size. Pass `repairs` if the
 * live filter is lost, which makes the guard more lenient. */
bool bs_plan_judge_memory(bs_plan *plan, bs_session *session, uint64_t bytes, bool repairs,
                          bs_error *err);
/* Notes in `contents` whether Redis has restarted or failed over since the last successful rebuild.
 * Call it after the scan. */
bool bs_plan_note_restart(bs_plan *plan, bs_session *session, bs_error *err);
/* Asks the guards that need the scan's results, which must be in `contents` by now. `bytes` is the
 * size of the new filter. */
bool bs_plan_judge_scan(bs_plan *plan, bs_session *session, uint64_t bytes, bs_error *err);

/* `check` makes no scan, and tests the guard `encoding` on a few rows. This sets `can` if the guard
 * applies and the live filter has members to compare them with. */
bool bs_plan_can_check_encoding(bs_plan *plan, bs_session *session, bool *can, bs_error *err);
/* Asks the guard `encoding` about those rows, once bs_recheck_first_rows has looked them up. */
void bs_plan_check_encoding(bs_plan *plan, const bs_session *session);

/* Whether the settings or the command line have switched this guard off. */
bool bs_plan_is_lifted(const bs_plan *plan, bs_guard guard);
/* Fails with the first refusal, if there is one. */
bool bs_plan_is_accepted(const bs_plan *plan, bs_error *err);

/* Logs a warning if `members` is clearly over the capacity of the layout. */
void bs_warn_if_overfull(const bs_context *context, const bs_layout *layout, double members);

#endif
