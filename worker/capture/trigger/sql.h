/* One filter's trigger as SQL: the names of its objects, and the statements that depend on its
 * settings. */
#ifndef BS_CAPTURE_TRIGGER_SQL_H
#define BS_CAPTURE_TRIGGER_SQL_H

#include "source/selection.h"

/* The version of the objects that `bloomswap install` creates. */
enum { BS_TRIGGER_VERSION = 3 };
/* The most triggers that we put on one table. Each takes an advisory lock in every transaction that
 * writes to the table. */
enum { BS_MOST_TRIGGERS = 32 };

/* An identifier in lower case that needs no quotes. */
typedef struct {
    char text[64];
} bs_trigger_name;

/* Returns the name of the trigger and of its function. The names of the other objects start with
 * it. */
bs_trigger_name bs_trigger_name_of(const char *filter);
/* Returns the name of the schema that holds the function, the log and the sequences, for a table in
 * `table_schema`. */
bs_trigger_name bs_trigger_home_of(const char *filter, const char *table_schema);

typedef struct {
    const bs_selection *selection;
    const char *filter;
    bool removals;
    bs_trigger_name prefix, home;           /* from bs_trigger_name_of and bs_trigger_home_of */
    bs_number_text capture_key, fence_key;  /* the advisory locks of control.h and of the fence */
    bs_buffer log, function, gaps, switch_; /* the objects' names, with their schema */
    bs_buffer earlier;                      /* the function's name in versions 1 and 2 */
    bs_buffer tree, parts, identity, body;  /* filled in from the templates of those names */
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
        bs_buffer_text(&(sql)->gaps), "switch", bs_buffer_text(&(sql)->switch_), "earlier",        \
        bs_buffer_text(&(sql)->earlier), "home", (sql)->home.text, "search_path",                  \
        (sql)->selection->search_path.data, "capture_key", (sql)->capture_key.text, "fence_key",   \
        (sql)->fence_key.text, "removals", (sql)->removals ? "true" : "false", "version",          \
        bs_number(BS_TRIGGER_VERSION).text, "tree", bs_buffer_text(&(sql)->tree), "parts",         \
        bs_buffer_text(&(sql)->parts), "body", bs_buffer_text(&(sql)->body)

#endif
