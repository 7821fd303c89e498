/* What source.c and tables.c set up, and scan.c and reread.c read from. Private to them. */
#ifndef BS_SOURCE_SOURCE_INTERNAL_H
#define BS_SOURCE_SOURCE_INTERNAL_H

#include "source/replication.h"
#include "source/selection.h"

typedef struct bs_source bs_source;

/* The connections that all the tables with the same `postgres` and `replica` share. */
typedef struct bs_database {
    const bs_source_spec *spec;
    bs_buffer label;
    bs_pg *pg;
    bs_pg *replica; /* or NULL */
    bool uses_replica;
    bool standby;            /* `pg` is connected to a standby */
    bool failed;             /* it has failed, and BS_SOURCE_BEST_EFFORT skips it */
    bs_replay_target target; /* what the scanned server must have replayed */
    struct bs_database *next;
} bs_database;

/* One table, view or query. */
typedef struct bs_source_table {
    bs_source *source;
    bs_database *database;
    const bs_source_spec *spec;
    bool of_pattern; /* it was found by a pattern */
    bs_buffer label;
    uint64_t id; /* the same in every run that selects the same members from it */
    bs_selection selection;
    bs_buffer snapshot; /* of its last scan */
    uint64_t rows;      /* the members that its last scan found */
    bool failed;
    struct bs_source_table *next;
} bs_source_table;

struct bs_source {
    const bs_source_spec *spec;
    bs_source_options options;
    bs_waiter *waiter;
    size_t jobs; /* the most connections that scan a table */
    bs_database *databases;
    bs_source_table *tables;
    bool several;     /* it has a list or a pattern, so that errors must say which part they mean */
    bs_error failure; /* the first error of a table or a database that was skipped */
};

static inline bs_pg *bs_scanned_server(const bs_database *database)
{
    return database->replica ? database->replica : database->pg;
}

/* Handles the failure of one table or database. If the source has several, it puts `label` before
 * the cause in `err`. Returns true if the source is to go on without that part. */
bool bs_source_pass_over(bs_source *source, const bs_buffer *label, bs_error *err);

typedef bool bs_table_step(bs_source_table *table, void *context, bs_error *err);
/* Runs the step for each table that has not failed. */
bool bs_source_for_each(bs_source *source, bs_table_step *step, void *context, bs_error *err);

/* Adds the tables that `spec` names, unless the source has them. They are not probed. */
bool bs_source_add_tables(bs_source *source, bs_database *database, const bs_source_spec *spec,
                          bs_error *err);
/* Adds and probes the tables that its patterns have come to match. */
bool bs_source_add_new_tables(bs_source *source, bs_error *err);
void bs_source_free_tables(bs_source *source);

/* Waits until the standby that a scan would read, if any, has replayed all that is committed. */
bool bs_table_await_standby(bs_source_table *table, void *unused, bs_error *err);

/* Scans the rows that also meet `condition`, or all rows if that is NULL. A scan of all the rows of
 * a lockable table appends its snapshot to `snapshot`, unless that is NULL. */
bool bs_table_scan(bs_source_table *table, const char *condition, bs_buffer *snapshot,
                   bs_member_sink sink, bs_error *err);

#endif
