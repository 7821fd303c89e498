/* What a rebuild means to publish, and each guard's objection to that. Making a plan writes
 * nothing, and a refusal is no failure of it, so `check` and a dry run ask for the same plan as a
 * rebuild. */
#ifndef BS_REBUILD_PLAN_H
#define BS_REBUILD_PLAN_H

#include "filter/contents.h"
#include "live/stats.h"
#include "source/source.h"

typedef struct {
    bs_layout layout;
    uint64_t rows;          /* expected, or 0 if nothing depends on that */
    bool server_builds;     /* Redis takes no image, and gets each member during the scan */
    uint64_t monitor_bytes; /* that Redis may spend on our monitor */
    bs_live_stats live;     /* from just before the scan */
    bs_contents contents;
    size_t refused;
    bs_refusal refusals[BS_GUARD_COUNT]; /* in the order of asking */
} bs_plan;


/* Sizes the filter from the session's view, and asks the guards that need no scan. `allow` lifts
 * guards beside the filter's own. */
bool bs_plan_make(bs_plan *plan, bs_session *session, bs_source *source, bs_guard_set allow,
                  bs_error *err);

/* A size must be chosen before the first member, from an estimate. Sets `resized` if the rows that
 * a scan has found call for another, and so for another scan. */
bool bs_plan_resize(bs_plan *plan, const bs_session *session, uint64_t rows, bool *resized,
                    bs_error *err);

/* Sets `live`. */
bool bs_plan_count_live(bs_plan *plan, bs_session *session, bs_error *err);

/* Asks the guard `memory` about a shadow of this size. `repairs`: the live filter is lost. */
bool bs_plan_judge_memory(bs_plan *plan, bs_session *session, uint64_t bytes, bool repairs,
                          bs_error *err);
/* Completes `contents`, once it has what the scan found. */
bool bs_plan_note_restart(bs_plan *plan, bs_session *session, bs_error *err);
/* Then asks the guards that needed the scan. */
bool bs_plan_judge_scan(bs_plan *plan, bs_session *session, uint64_t bytes, bs_error *err);

/* For `check`, which has no scan: whether a few rows could show anything of the guard `encoding`,
 * and what they do show once `contents` has it. */
bool bs_plan_can_check_encoding(bs_plan *plan, bs_session *session, bool *can, bs_error *err);
void bs_plan_check_encoding(bs_plan *plan, const bs_session *session);

bool bs_plan_is_lifted(const bs_plan *plan, bs_guard guard);
/* Fails with the first refusal, if there is one. */
bool bs_plan_is_accepted(const bs_plan *plan, bs_error *err);

/* For a filter of this layout that holds so many members. */
void bs_warn_if_overfull(const bs_context *context, const bs_layout *layout, double members);

#endif
