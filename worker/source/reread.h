/* Reading a source again, for the members that it has gained since an earlier moment. Where a
 * member can only come from a write to its row, that means the rows written since. Elsewhere it
 * means every row. */
#ifndef BS_SOURCE_REREAD_H
#define BS_SOURCE_REREAD_H

#include "source/source.h"

/* A mark is a moment on each table's primary, as text that can be stored. A scan that starts later
 * sees all that came before it. This replaces the contents of `mark`. */
bool bs_source_take_mark(bs_source *source, bs_buffer *mark, bs_error *err);

/* What two marks tell of the time between them. Each holds only if it does for every table. */
typedef struct {
    bool horizon_moved;   /* no open transaction makes the rows before `since` count as new again */
    bool by_writes;  /* each member that came, came with a write to its row */
    bool quiet;      /* no member came */
    int64_t updates; /* the rows that PostgreSQL has counted as updated; -1 if that is unknown */
} bs_source_change;

/* Without `trust_counters`, which can be late, a table is known to have been quiet only if no
 * transaction on its whole server has written anything. `since` may be empty. */
bs_source_change bs_source_compare(const char *since, const char *now, bool trust_counters);

/* Streams at least the members that came between the two marks, and are still there. Leaves
 * bs_source_snapshot as it is. */
bool bs_source_reread(bs_source *source, const char *since, const char *now, bs_member_sink sink,
                      bs_error *err);

#endif
