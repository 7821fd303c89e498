/* Keeps the live filter true between rebuilds. A recheck reads the rows that have changed since the
 * last one, and adds those that the filter lacks. It needs only SELECT, and drops nothing.
 *
 * Each recheck stores a mark from before its read. That mark lies in Redis beside the filter, so if
 * Redis goes back in time, the next recheck reads from the earlier mark. */
#ifndef BS_RECHECK_RECHECK_H
#define BS_RECHECK_RECHECK_H

#include "budget/admission.h"
#include "filter/contents.h"
#include "live/stats.h"
#include "source/reread.h"

typedef struct {
    uint64_t rows;     /* that were read */
    uint64_t restored; /* of those */
} bs_recheck;

/* Both need the session's lease, and record how the recheck ended, even if it failed. The first
 * connects to the source, and the second borrows that of a rebuild. */
bool bs_recheck_run(bs_session *session, bs_admission *admission, bs_recheck *result,
                    bs_error *err);
bool bs_recheck_run_beside(bs_session *session, bs_source *source, bs_recheck *result,
                           bs_error *err);

/* Reads as a recheck would, but writes nothing, and adds what the rows show to `contents`. */
bool bs_recheck_preview(bs_session *session, bs_admission *admission, const bs_live_stats *live,
                        bs_contents *contents, bs_error *err);
/* The same for the source's first few rows, for `check`. */
bool bs_recheck_first_rows(bs_session *session, bs_source *source, const bs_live_stats *live,
                           bs_contents *contents, bs_error *err);

/* Notes in `state` that the live filter, which has this layout, holds every row from before the
 * mark. It stores the mark, which counts once the caller has stored that state. */
bool bs_recheck_start_from(bs_session *session, const bs_layout *layout, const bs_buffer *mark,
                           bs_recheck_state *state, bs_error *err);

#endif
