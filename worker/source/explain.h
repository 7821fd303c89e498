/* Asks PostgreSQL's planner about a source's query, and reads its answers. */
#ifndef BS_SOURCE_EXPLAIN_H
#define BS_SOURCE_EXPLAIN_H

#include "postgres/pg.h"

typedef struct {
    double rows; /* the planner's estimate */
    /* The plan reads pages in order, and each row alone gives at most one member. */
    bool row_by_row;
} bs_query_plan;

/* Explains the query whose `member`, `from` and `where` are in `values`. Needs an open
 * transaction. */
bool bs_explain_query(bs_pg *pg, bs_values values, bs_query_plan *plan, bs_error *err);
/* Fails if a table is read, and yet the member is computed from no column. */
bool bs_explain_check_member(bs_pg *pg, bs_values values, bs_error *err);

/* The rest read the result of the connection's last statement, which must be an EXPLAIN (FORMAT
 * JSON). */

/* Whether any node has this property, with `part` in its text. */
bool bs_explain_mentions(const bs_pg *pg, const char *property, const char *part);
/* Whether any condition asks for the time of day. */
bool bs_explain_reads_clock(const bs_pg *pg);
/* Appends the first output expression of a VERBOSE plan. */
void bs_explain_output(const bs_pg *pg, bs_buffer *expression);

#endif
