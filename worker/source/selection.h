/* One table's or query's settings, resolved against the database into pieces of SQL. */
#ifndef BS_SOURCE_SELECTION_H
#define BS_SOURCE_SELECTION_H

#include "source/decode.h"
#include "source/member_type.h"
#include "source/settings.h"

/* The members are the result of: SELECT member FROM from WHERE where. */
typedef struct {
    bs_buffer from;   /* the quoted table, or the query with an alias */
    bs_buffer member; /* an expression, not yet cast to text */
    bs_buffer where;
    bs_member_type type;
    bs_buffer encoding; /* PostgreSQL's name for the encoding of a text member's bytes */

    /* The settings that the role in `postgres` has on the primary, which decide what that SQL
     * means. */
    bs_buffer session;     /* SET LOCAL statements */
    bs_buffer search_path; /* the path that those statements set */

    /* These are empty unless the selection reads a materialized view, or a table that a
     * subscription fills. Either may lack the application's latest writes. */
    bs_buffer materialized_view; /* the name of one such view */
    bs_buffer subscriptions;     /* the subscriptions' OIDs, comma-separated */

    /* The table's schema and name, unquoted. For a query, `name` is that of its first column, and
     * `schema` is empty. */
    bs_buffer schema, name;
    bool is_table;      /* plain or partitioned */
    bool lockable;      /* a table on which the role may take a lock and read ctid */
    bool analyzed;      /* the table has statistics */
    uint64_t relations; /* how many a read locks; for a view or a query, known after the probe */
    bool reads_clock;   /* a row can become a member merely because time has passed */
    bool whole_column;  /* the member is a column that COPY can name, and there is no `where` */
} bs_selection;

/* Resolves `table` on the search path, and appends its quoted name with its schema. Appends nothing
 * if there is no such table. The connection's last rows then have the schema's unquoted name in
 * their second column. */
bool bs_selection_find_table(bs_pg *pg, const char *table, bs_buffer *full_name, bs_error *err);
/* Appends the full name of each table that `table` names or matches, with a NUL between them, and
 * fails if there is none. `table` is read as a pattern only if no table has exactly that name. */
bool bs_selection_list_tables(bs_pg *pg, const char *table, bs_buffer *names, bool *is_pattern,
                              bs_error *err);

/* Starts to fill a zeroed selection, from the catalog alone, so it locks none of the user's tables.
 * `table` is a full name, and is ignored if `spec` has a query. Free the selection even if this
 * fails. */
bool bs_selection_resolve(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                          const char *table, bs_error *err);
/* Completes the selection by trying its SQL, which locks what it reads for a moment. This finds the
 * member's type, among other things. */
bool bs_selection_probe(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                        bs_error *err);
void bs_selection_free(bs_selection *selection);

/* Begins a read-only transaction with the selection's `session`. PostgreSQL ends it if we stall
 * for `stall_ms`, unless that is 0. */
bool bs_selection_begin_unlocked(const bs_selection *selection, bs_pg *pg, bool repeatable_read,
                                 int64_t stall_ms, bs_error *err);
/* Does the same, and then locks the tables that the selection reads. It waits for those locks as
 * long as the waiter allows. Fails if the member's type has changed. With `repeatable_read`, the
 * selection must be `lockable`. */
bool bs_selection_begin(const bs_selection *selection, bs_pg *pg, bool repeatable_read,
                        int64_t stall_ms, bs_error *err);

/* Streams, in one COPY, the members whose rows also meet `condition`, which may end in a LIMIT. If
 * `condition` is NULL, it copies the table's column directly. That is correct only for a
 * `whole_column` of a table without children, in a type that is `sent_as_is`. */
bool bs_selection_copy(const bs_selection *selection, bs_pg *pg, const char *condition,
                       bs_member_sink sink, bs_error *err);

#define BS_SELECTION_DECODER(selection, to)                                                        \
    {                                                                                              \
        .sink = (to), .integers = (selection)->type.kind == BS_VALUE_INTEGER,                      \
        .fixed_width = (selection)->type.fixed_width                                               \
    }

/* The values that the templates in sql/source share. */
#define BS_SELECTION_VALUES(selection)                                                             \
    "from", (selection)->from.data, "member", (selection)->member.data, "value",                   \
        (selection)->type.value, "where", (selection)->where.data

#endif
