/* What PostgreSQL's planner makes of a selection. */
#ifndef BS_SOURCE_EXPLAIN_H
#define BS_SOURCE_EXPLAIN_H

#include "postgres/pg.h"

typedef struct {
    double rows;
    bool row_by_row; /* it reads pages in order, and each row by itself gives at most one member */
} bs_query_plan;

/* `values` give the member, from and where. Needs an open transaction. */
bool bs_explain_query(bs_pg *pg, bs_values values, bs_query_plan *plan, bs_error *err);
/* Fails if a table is read, and yet the member is computed from no column. */
bool bs_explain_check_member(bs_pg *pg, bs_values values, bs_error *err);

/* These read the plan of an EXPLAIN (FORMAT JSON) in the last rows. */

/* Whether any node has this property, with `part` in its text. */
bool bs_explain_mentions(const bs_pg *pg, const char *property, const char *part);
/* Whether any condition asks for the time of day. */
bool bs_explain_reads_clock(const bs_pg *pg);
/* Appends what a VERBOSE plan computes first. */
void bs_explain_output(const bs_pg *pg, bs_buffer *expression);

#endif
