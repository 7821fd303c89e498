/* Reads a source again, for the members that it has gained since an earlier moment. If a member can
 * only come from a write to its row, only the rows written since then are read. Otherwise, as for a
 * view, every row is. */
#ifndef BS_SOURCE_REREAD_H
#define BS_SOURCE_REREAD_H

#include "source/source.h"

/* Replaces the contents of `mark` with a mark of the present moment. A mark is a text that can be
 * stored, and records for each table how far its primary's transactions have got. A scan that
 * starts later sees everything that was committed before the mark. */
bool bs_source_take_mark(bs_source *source, bs_buffer *mark, bs_error *err);

/* What two marks tell of the time between them. A flag is set only if it holds for every table. */
typedef struct {
    /* No old open transaction makes a read return the rows from before `since` again. */
    bool horizon_moved;
    bool by_writes;  /* a new member can only have come from a write to its row */
    bool quiet;      /* no member can have come */
    int64_t updates; /* the rows that PostgreSQL has counted as updated; -1 if that is unknown */
} bs_source_change;

/* Compares two marks, of which `since` may be empty. PostgreSQL's counters of a table's writes can
 * be late, so they are used only with `trust_counters`. Without it, a table counts as quiet only if
 * no transaction on its whole server has written anything. */
bs_source_change bs_source_compare(const char *since, const char *now, bool trust_counters);

/* Streams at least the members that came between the two marks and are still there. It does not
 * change bs_source_snapshot. */
bool bs_source_reread(bs_source *source, const char *since, const char *now, bs_member_sink sink,
                      bs_error *err);

#endif
