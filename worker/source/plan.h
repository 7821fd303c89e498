/* What PostgreSQL's planner makes of a selection. Private to worker/source. */
#ifndef BS_SOURCE_PLAN_H
#define BS_SOURCE_PLAN_H

#include "source/pg.h"

typedef struct {
    double rows;
    bool row_by_row; /* it reads pages in order, and no row's outcome depends on another's */
} bs_plan;

/* `values` give the member, from and where. Needs an open transaction. */
bool bs_plan_explain(bs_pg *pg, bs_values values, bs_plan *plan, bs_error *err);

#endif
