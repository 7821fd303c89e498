/* Reads the table in which the trigger logs changed members. Each read is a short transaction of
 * its own: bs_log_open, bs_log_fetch until `complete`, and bs_log_close. */
#ifndef BS_CAPTURE_TRIGGER_LOG_H
#define BS_CAPTURE_TRIGGER_LOG_H

#include "capture/trigger/changes.h"
#include "capture/trigger/sql.h"

typedef struct {
    const bs_trigger_sql *sql;
    bs_pg *pg;
    int64_t stall_ms;   /* PostgreSQL ends a read in which the worker stalls for so long */
    bs_buffer identity; /* what bs_trigger_check_installed found when the capture opened */
    bs_buffer snapshot; /* every change that this snapshot sees has been read */
    bs_buffer pruned;   /* the snapshot of the last prune, if any */
    int64_t gaps;       /* the trigger's count of what it could not log, when the capture began */
    bs_changes changes;
    size_t longest; /* the size of the longest member so far */
    bs_error doubt; /* why the log may have missed a change; BS_ERR_NONE if nothing suggests that */

    /* These describe the read that is under way. */
    bs_buffer next_snapshot;
    uint64_t rows;
    size_t widest; /* the longest member that it may fetch, or 0 for no limit */
    bool too_wide; /* it met a longer member, and so cannot be completed */
    bool complete;
} bs_log_reader;

/* Starts a read, and fetches its first rows into `changes`. `fence` is SQL to run in the read's
 * transaction before that, or "". With `verify`, it also checks that the table and the trigger have
 * not been altered, which could let changes bypass the log. */
bool bs_log_open(bs_log_reader *log, const char *fence, bool verify, bs_error *err);
/* Fetches more, while the read is not complete. */
bool bs_log_fetch(bs_log_reader *log, const char *fence, bs_error *err);
/* Fails once a read has found reason to doubt that the log has every change. */
bool bs_log_is_whole(const bs_log_reader *log, bs_error *err);
/* Ends the read's transaction, and connects again if PostgreSQL has ended the session. If the read
 * is not complete, its changes are dropped, and the next read fetches them again. */
bool bs_log_close(bs_log_reader *log, bs_error *err);

/* Deletes the rows that have been read. */
bool bs_log_prune(bs_log_reader *log, bs_error *err);

void bs_log_free(bs_log_reader *log);

#endif
