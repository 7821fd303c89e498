/* Whether a source suits a trigger, and whether the installed one suits the source. Both need a
 * transaction that bs_selection_begin opened. */
#ifndef BS_CAPTURE_TRIGGER_CHECK_H
#define BS_CAPTURE_TRIGGER_CHECK_H

#include "capture/trigger/sql.h"

/* What the first finds out for the second. Starts as {0}. */
typedef struct {
    bs_buffer role;    /* ours */
    bs_buffer columns; /* that a trigger can read, quoted and comma-separated */
    bs_buffer meaning; /* of `member` and `where`, with every name in full */
} bs_trigger_source;

/* Fails if a trigger could not see every change of these members. */
bool bs_trigger_check_source(const bs_trigger_sql *sql, bs_pg *pg, bs_trigger_source *source,
                             bs_error *err);
void bs_trigger_source_free(bs_trigger_source *source);

/* Fails unless the installed objects match. Appends their identity: see trigger_identity.sql. */
bool bs_trigger_check_installed(const bs_trigger_sql *sql, bs_pg *pg,
                                const bs_trigger_source *source, bs_buffer *identity,
                                bs_error *err);

#endif
