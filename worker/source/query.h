/* Lets a query that only picks and maps the rows of one table be read by pages, as that table would
 * be. Private to worker/source.
 *
 * Nothing here understands SQL. The table's ctid is put first in the query's list of columns, and
 * PostgreSQL judges the result. The query's own plan must show that no row depends on another, as
 * it would under a LIMIT or a DISTINCT. Ranges of ctid then share out exactly its rows. */
#ifndef BS_SOURCE_QUERY_H
#define BS_SOURCE_QUERY_H

#include "source/selection.h"

/* Fills the selection's `table` and `paged`, if the query is such a one. Needs an open transaction,
 * and may leave it aborted. */
bool bs_query_find_table(bs_selection *selection, bs_pg *pg, const char *query, bs_error *err);

#endif
