/* All the columns in which a filter's members may be, each with its sample. */
#ifndef BS_ADOPT_CATALOG_H
#define BS_ADOPT_CATALOG_H

#include "adopt/column.h"

/* Set the first two, and zero the rest. `spec` is a list of the databases, and `table` and `member`
 * in the first narrow the search if they are set. */
typedef struct {
    const bs_source_spec *spec;
    bs_waiter *waiter;
    bs_reader *readers;
    size_t databases;
    bs_column *columns; /* by database and by table, the largest first */
    size_t count;
    size_t tables, unread; /* that were sampled; that could not be, or not wholly */
} bs_catalog;

/* Lists the columns. Call bs_catalog_close whatever this returns. */
bool bs_catalog_open(bs_catalog *catalog, bs_error *err);
bool bs_catalog_sample(bs_catalog *catalog, bs_error *err);
void bs_catalog_close(bs_catalog *catalog);

#endif
