/* What source.c sets up, and scan.c and reread.c read from. Private to them. */
#ifndef BS_SOURCE_SOURCE_INTERNAL_H
#define BS_SOURCE_SOURCE_INTERNAL_H

#include "source/replication.h"
#include "source/selection.h"

struct bs_source {
    const bs_source_spec *spec;
    bs_waiter *waiter;
    bs_pg *pg;
    bs_pg *replica; /* or NULL */
    bool uses_replica;
    bool standby; /* pg is one */
    size_t jobs;  /* the most connections that scan */
    bs_selection selection;
    bs_replay_target target; /* which the scanned server must meet */
    bs_buffer snapshot;
};

static inline bs_pg *bs_source_scanned_server(const struct bs_source *source)
{
    return source->replica ? source->replica : source->pg;
}

/* A scan of the rows that also meet `condition`, or of all if that is NULL. A scan of all the rows
 * of a table appends its snapshot to `snapshot`, unless that is NULL. */
bool bs_source_scan_where(struct bs_source *source, const char *condition, bs_buffer *snapshot,
                          bs_member_sink sink, bs_error *err);

#endif
