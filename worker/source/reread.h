/* Reading a source again, for the members that it has gained since an earlier moment. Where a
 * member can only come from a write to its row, that means the rows written since. Elsewhere it
 * means every row. */
#ifndef BS_SOURCE_REREAD_H
#define BS_SOURCE_REREAD_H

#include "source/source.h"

/* A moment on the primary. A scan that starts later sees all that came before it. */
typedef struct {
    int64_t horizon;  /* the oldest transaction that was open; never 0 */
    int64_t catalog;  /* a digest of the table's definition; 0 if members can change unwritten */
    int64_t timeline; /* changes when a standby is promoted; 0 if the server does not tell */
} bs_source_mark;

bool bs_source_take_mark(bs_source *source, bs_source_mark *mark, bs_error *err);

/* Whether each member that came between the two marks came with a write to its row. */
bool bs_source_changed_by_writes(bs_source_mark since, bs_source_mark now);

/* Streams at least the members that came between the two marks, and are still there. */
bool bs_source_reread(bs_source *source, bs_source_mark since, bs_source_mark now,
                      bs_member_sink sink, bs_error *err);

#endif
