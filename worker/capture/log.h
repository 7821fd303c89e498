/* The trigger's log, as the control connection reads it. Private to worker/capture.
 *
 * That connection keeps one READ COMMITTED transaction open, and the trigger logs for as long as it
 * lasts. Each read is a cursor in a savepoint, so no snapshot or table lock outlives the read. */
#ifndef BS_CAPTURE_LOG_H
#define BS_CAPTURE_LOG_H

#include "capture/changes.h"
#include "capture/trigger_sql.h"

/* Set the first three and leave the rest 0. */
typedef struct {
    const bs_trigger_sql *sql;
    const char *filter;
    bs_pg *pg;
    bs_buffer identity; /* of the trigger and its tables, when they were checked */
    bs_buffer snapshot; /* every change that this sees has been read */
    bs_changes changes;

    /* Of the read under way. */
    bs_buffer next_snapshot;
    uint64_t rows;
    size_t longest; /* member so far, in any read */
    bool complete;
} bs_log_reader;

/* Starts a read and fetches its first rows into `changes`. `first` is SQL to run in the savepoint
 * before that. With `verify`, it fails if a change may have gone past the trigger. */
bool bs_log_open(bs_log_reader *log, const char *first, bool verify, bs_error *err);
/* Fetches more, while the read is not complete. */
bool bs_log_fetch(bs_log_reader *log, const char *first, bs_error *err);
/* Rolls the savepoint back, after a failure too. A read that is not complete has not happened. */
bool bs_log_close(bs_log_reader *log, bs_error *err);

/* Deletes the rows that have been read, on another connection: a write in the control transaction
 * would hold back vacuum. */
bool bs_log_prune(const bs_log_reader *log, bs_pg *other, bs_error *err);

/* Ends the transaction, and with it the logging. */
void bs_log_free(bs_log_reader *log);

#endif
