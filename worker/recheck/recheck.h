/* Mends the live filter between rebuilds. A recheck reads the rows that have changed since the last
 * one, and adds those that the filter lacks. It needs only SELECT, and drops no member.
 *
 * Each recheck stores a mark (source/reread.h), which records how far PostgreSQL's transactions had
 * got before the read. The mark lies in Redis beside the filter. So if Redis is restored from a
 * backup, the next recheck reads from that backup's mark. */
#ifndef BS_RECHECK_RECHECK_H
#define BS_RECHECK_RECHECK_H

#include "budget/admission.h"
#include "filter/contents.h"
#include "live/stats.h"
#include "source/reread.h"

typedef struct {
    uint64_t rows;     /* the rows that were read */
    uint64_t restored; /* those of them that were absent, and were added */
} bs_recheck;

/* Connects to the source and rechecks the filter. Needs the session's lease. Adds its figures to
 * `result`, and records in the state how it ended, even if it failed. */
bool bs_recheck_run(bs_session *session, bs_admission *admission, bs_recheck *result,
                    bs_error *err);
/* Does the same with the open source of a rebuild that is waiting. */
bool bs_recheck_run_beside(bs_session *session, bs_source *source, bs_recheck *result,
                           bs_error *err);

/* Reads the rows as a recheck would, but writes nothing. Adds to `contents` what they show of how
 * the application spells its members. */
bool bs_recheck_preview(bs_session *session, bs_admission *admission, const bs_live_stats *live,
                        bs_contents *contents, bs_error *err);
/* Does the same for `check`, with only the source's first few rows. Fills `contents->found` too. */
bool bs_recheck_first_rows(bs_session *session, bs_source *source, const bs_live_stats *live,
                           bs_contents *contents, bs_error *err);

/* Makes the next recheck start from `mark`. Call it when the live filter, which has this layout,
 * holds every row from before that mark. It writes the mark to Redis and updates `state`, but the
 * mark counts only once the caller has saved that state. */
bool bs_recheck_start_from(bs_session *session, const bs_layout *layout, const bs_buffer *mark,
                           bs_recheck_state *state, bs_error *err);

#endif
