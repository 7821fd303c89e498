/* The authoritative set in PostgreSQL: the union of any number of tables, views and queries, in any
 * number of databases. Each is read in a snapshot of its own, one after another. */
#ifndef BS_SOURCE_SOURCE_H
#define BS_SOURCE_SOURCE_H

#include "source/selection.h"

typedef struct bs_source bs_source;

/* Connects, finds the tables, and tries the SQL of each. Borrows spec and waiter. */
bs_source *bs_source_open(const bs_source_spec *spec, bs_source_options options, bs_waiter *waiter,
                          bs_error *err);
/* These two do the same in two steps. Connecting locks none of the user's tables, so the caller can
 * claim its share of the lock table before it probes. */
bs_source *bs_source_connect(const bs_source_spec *spec, bs_source_options options,
                             bs_waiter *waiter, bs_error *err);
bool bs_source_probe(bs_source *source, bs_error *err);
/* Abandons any running statement. Accepts NULL. */
void bs_source_close(bs_source *source);

/* Fails if BS_SOURCE_BEST_EFFORT has skipped a table or a database, with the first such error. */
bool bs_source_is_whole(const bs_source *source, bs_error *err);

/* For a rebuild that parks: suspending hands the connections over to other filters, and resuming
 * connects again. In between, the source may only be closed. */
void bs_source_suspend(bs_source *source);
bool bs_source_resume(bs_source *source, bs_error *err);

/* What a PostgreSQL server has to spare. All of it is 0 if the role may not see that. */
typedef struct {
    uint64_t connections; /* the connections that the application leaves free */
    uint64_t of_workers;  /* those of them that bloomswap workers have in a transaction now */
    uint64_t locks;       /* the size of the server's lock table */
} bs_server_room;

/* Measures whichever of the source's servers has the fewest connections free. */
bool bs_source_measure(bs_source *source, bs_server_room *room, bs_error *err);
/* Lowers `jobs` so that the source needs at most `most` connections, as far as it can. Returns how
 * many it then needs. */
size_t bs_source_limit_connections(bs_source *source, size_t most);

typedef struct {
    uint64_t relations; /* the most that one read locks */
    bool reads_clock;   /* some table's selection uses the time */
} bs_source_summary;

bs_source_summary bs_source_summarize(const bs_source *source);

/* These two return the selection of the source's first table, and the connection to that table's
 * primary. The caller may run short statements on that connection while no scan runs. */
const bs_selection *bs_source_selection(const bs_source *source);
bs_pg *bs_source_primary(const bs_source *source);
/* Returns the connection to the primary of database number `index`, or NULL after the last one.
 * Sets `label` to a name for messages, which is empty if the source is one table. */
bs_pg *bs_source_primary_at(const bs_source *source, size_t index, const char **label);

/* Work to do between two polls of a server. It should take a moment, if only by sleeping. */
typedef bool bs_meanwhile(void *context, bs_error *err);

/* Waits until the subscriptions that fill the source, if any, have applied all that their
 * publishers have committed by now. `meanwhile` may be NULL. */
bool bs_source_await_publishers(bs_source *source, bs_meanwhile *meanwhile, void *context,
                                bs_error *err);
/* Waits until the standby that a scan would read, if any, has replayed all that is committed by
 * now. bs_source_scan makes both waits itself. */
bool bs_source_await_standby(bs_source *source, bs_error *err);

/* Estimates the rows of all tables: from statistics where those can be trusted, and otherwise by
 * counting. */
bool bs_source_estimate(bs_source *source, uint64_t *rows, bs_error *err);

/* Streams the members of about `limit` rows, whichever come first in each table. */
bool bs_source_sample(bs_source *source, int64_t limit, bs_member_sink sink, bs_error *err);

/* Streams every member as of a moment after this call began. */
bool bs_source_scan(bs_source *source, bs_member_sink sink, bs_error *err);
/* Returns the last scan's snapshot of the first table, as the text of a pg_snapshot. It is empty
 * unless the selection is lockable and the scan ran on the primary. */
const char *bs_source_snapshot(const bs_source *source);

/* Appends, as text to be stored, how many rows the last scan found in each table. Appends nothing
 * if the source is one table. */
void bs_source_write_counts(const bs_source *source, bs_buffer *counts);

typedef struct {
    char label[256];
    uint64_t before, now; /* rows */
} bs_table_loss;

/* Compares the last scan with `counts`, which bs_source_write_counts wrote after an earlier one.
 * `emptied` gets the largest table that is now empty or gone. `shrunk` gets the one among the
 * others that has lost the largest share of its rows. A loss of `few` rows or fewer is ignored, and
 * a result that finds no table is all 0. */
void bs_source_find_losses(const bs_source *source, const char *counts, uint64_t few,
                           bs_table_loss *emptied, bs_table_loss *shrunk);

#endif
