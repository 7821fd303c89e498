/* Lists every column that could be the source of a filter, and holds a small sample of each. */
#ifndef BS_ADOPT_CATALOG_H
#define BS_ADOPT_CATALOG_H

#include "adopt/column.h"

typedef struct {
    /* The caller sets `spec` and `waiter`, and starts the rest as 0. `spec` is a list with one item
     * for each database. If the first item has a `table` or a `member`, only those are searched. */
    const bs_source_spec *spec;
    bs_waiter *waiter;
    bs_searched_database *databases;
    size_t database_count;
    bs_column *columns; /* grouped by database and by table, the largest table first */
    size_t count;
    /* How many tables were sampled, and how many could not be read, or not in all their columns. */
    size_t tables, unread_tables;
} bs_catalog;

/* Lists the columns. Call bs_catalog_close whatever this returns. */
bool bs_catalog_open(bs_catalog *catalog, bs_error *err);
/* Fills every column's sample, with one query for each table. */
bool bs_catalog_sample(bs_catalog *catalog, bs_error *err);
void bs_catalog_close(bs_catalog *catalog);

#endif
