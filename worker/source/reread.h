/* Reading a source again, for the members that it has gained since an earlier moment. Where a
 * member can only come from a write to its row, that means the rows written since. Elsewhere it
 * means every row. */
#ifndef BS_SOURCE_REREAD_H
#define BS_SOURCE_REREAD_H

#include "source/source.h"

/* A moment on the primary. A scan that starts later sees all that came before it. */
typedef struct {
    int64_t horizon; /* the oldest transaction that was open; never 0 */
    int64_t next;    /* neither this transaction nor any later one had ended */
    /* A digest of the table's definition and the server's start. It is 0 if a member can come with
     * no write to its row, and the rest then mean nothing. */
    int64_t catalog;
    int64_t writes;  /* a digest of the table's write counters; 0 if they cannot be trusted */
    int64_t updates; /* the rows that PostgreSQL has counted as updated */
} bs_source_mark;

bool bs_source_take_mark(bs_source *source, bs_source_mark *mark, bs_error *err);

/* Whether each member that came between the two marks came with a write to its row. */
bool bs_source_changed_by_writes(bs_source_mark since, bs_source_mark now);

/* Whether no member came between them. Without `trust_counters`, which can be late, that is known
 * only if no transaction on the whole server has written anything. */
bool bs_source_was_quiet(bs_source_mark since, bs_source_mark now, bool trust_counters);

/* Streams at least the members that came between the two marks, and are still there. Leaves
 * bs_source_snapshot as it is. */
bool bs_source_reread(bs_source *source, bs_source_mark since, bs_source_mark now,
                      bs_member_sink sink, bs_error *err);

#endif
