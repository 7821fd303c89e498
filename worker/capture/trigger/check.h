/* Checks that a trigger can serve a source, and that the installed trigger matches it. Both checks
 * need a transaction that bs_selection_begin has opened. */
#ifndef BS_CAPTURE_TRIGGER_CHECK_H
#define BS_CAPTURE_TRIGGER_CHECK_H

#include "capture/trigger/sql.h"

/* What bs_trigger_check_source finds out, for bs_trigger_check_installed. Starts as {0}. */
typedef struct {
    bs_buffer role;    /* the worker's role */
    bs_buffer columns; /* those that a trigger can read, quoted and comma-separated */
    bs_buffer meaning; /* `member` and `where` as the planner prints them, with full names */
} bs_trigger_source;

/* Fails if a trigger could not see every change of these members. */
bool bs_trigger_check_source(const bs_trigger_sql *sql, bs_pg *pg, bs_trigger_source *source,
                             bs_error *err);
void bs_trigger_source_free(bs_trigger_source *source);

/* Fails unless the installed objects match the settings. Appends their identity, a text that
 * changes if the table or its trigger is altered or replaced (trigger_identity.sql). */
bool bs_trigger_check_installed(const bs_trigger_sql *sql, bs_pg *pg,
                                const bs_trigger_source *source, bs_buffer *identity,
                                bs_error *err);

#endif
