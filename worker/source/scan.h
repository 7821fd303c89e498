/* Reads a whole selection as of one moment, by the fastest way that is correct for it. Private to
 * worker/source. */
#ifndef BS_SOURCE_SCAN_H
#define BS_SOURCE_SCAN_H

#include "source/replication.h"
#include "source/selection.h"

typedef struct {
    const bs_source_spec *spec;
    const bs_selection *selection;
    bs_pg *pg;
    const bs_replay_goal *goal; /* which the server that gives the rows must meet */
    bs_member_sink sink;
    int64_t limit;       /* of a sample */
    bs_tally tally;      /* out */
    bs_buffer *snapshot; /* out: as pg_snapshot text, if the selection is lockable; else empty */
} bs_scan;

bool bs_scan_run(bs_scan *scan, bs_error *err);
/* Sets only tally.rows, to about how many there are. */
bool bs_scan_estimate(bs_scan *scan, bs_error *err);
/* Reads only the first `limit` rows that come to hand. */
bool bs_scan_sample(bs_scan *scan, bs_error *err);

#endif
