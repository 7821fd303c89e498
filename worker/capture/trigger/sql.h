/* One filter's trigger as SQL: the names of its objects, and the statements that depend on its
 * settings. */
#ifndef BS_CAPTURE_TRIGGER_SQL_H
#define BS_CAPTURE_TRIGGER_SQL_H

#include "source/selection.h"

/* Of the installed objects. */
enum { BS_TRIGGER_VERSION = 2 };

/* A plain lower-case identifier: the function's and the trigger's name, and the start of the log's.
 */
typedef struct {
    char text[56];
} bs_trigger_name;

bs_trigger_name bs_trigger_name_of(const char *filter);

typedef struct {
    const bs_selection *selection;
    const char *filter;
    bool removals;
    bs_trigger_name prefix;
    bs_number_text capture_key, fence_key; /* advisory locks */
    bs_buffer log, function, gaps;         /* quoted, with their schema */
    bs_buffer tree, parts, identity, body; /* filled in from the templates of those names */
} bs_trigger_sql;

/* Fills a zeroed struct, which must be freed even if this fails. Borrows selection and filter. */
bool bs_trigger_sql_make(bs_trigger_sql *sql, const bs_pg *pg, const bs_selection *selection,
                         const char *filter, bool removals, bs_error *err);
void bs_trigger_sql_free(bs_trigger_sql *sql);

/* The values that the templates share. */
#define BS_TRIGGER_VALUES(sql)                                                                     \
    BS_SELECTION_VALUES((sql)->selection), "schema", bs_buffer_text(&(sql)->selection->schema),    \
        "name", bs_buffer_text(&(sql)->selection->name), "prefix", (sql)->prefix.text, "log",      \
        bs_buffer_text(&(sql)->log), "function", bs_buffer_text(&(sql)->function), "gaps",         \
        bs_buffer_text(&(sql)->gaps), "search_path", (sql)->selection->search_path.data,           \
        "capture_key", (sql)->capture_key.text, "fence_key", (sql)->fence_key.text, "removals",    \
        (sql)->removals ? "true" : "false", "version", bs_number(BS_TRIGGER_VERSION).text, "tree", \
        bs_buffer_text(&(sql)->tree), "parts", bs_buffer_text(&(sql)->parts), "body",              \
        bs_buffer_text(&(sql)->body)

#endif
