/* One table's or query's settings, resolved against the database into pieces of SQL. */
#ifndef BS_SOURCE_SELECTION_H
#define BS_SOURCE_SELECTION_H

#include "source/decode.h"
#include "source/member_type.h"
#include "source/settings.h"

/* The members are: SELECT member FROM from WHERE where. */
typedef struct {
    bs_buffer from;   /* the quoted table, or the query with an alias */
    bs_buffer member; /* in its own type */
    bs_buffer where;
    bs_member_type type;
    bs_buffer encoding; /* PostgreSQL's name for that of a text member's bytes */

    /* What gives that SQL its meaning for the role in `postgres`. */
    bs_buffer session;     /* SET LOCAL statements */
    bs_buffer search_path; /* as the first of them sets it */

    /* Empty unless it reads copies, which may lack the application's latest writes. */
    bs_buffer materialized_view; /* the name of one */
    bs_buffer subscriptions;     /* their OIDs, comma-separated */

    /* Unquoted. For a query, `name` is that of its first column and `schema` is empty. */
    bs_buffer schema, name;
    bool is_table;      /* plain or partitioned */
    bool lockable;      /* a table on which the role may take a lock and read ctid */
    bool analyzed;      /* its statistics are there */
    uint64_t relations; /* that a read locks: of a view or a query, only the probe tells */
    bool reads_clock;   /* so a row can become a member only because time has passed */
    bool whole_column;  /* the member is a column that COPY can name, and there is no `where` */
} bs_selection;

/* Appends the quoted name, with its schema, of what `table` means; or nothing, if there is none.
 * The last rows then have the schema's plain name in their second column. */
bool bs_selection_find_table(bs_pg *pg, const char *table, bs_buffer *full_name, bs_error *err);
/* The same for all that `table` means, with a NUL after each, and fails if there are none. It is a
 * pattern only if no table has just that name. */
bool bs_selection_list_tables(bs_pg *pg, const char *table, bs_buffer *names, bool *is_pattern,
                              bs_error *err);

/* These two fill a zeroed selection, which must be freed even if they fail. The first locks nothing
 * of the user's, and takes the table's full name unless `spec` has a query. */
bool bs_selection_resolve(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                          const char *table, bs_error *err);
bool bs_selection_probe(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                        bs_error *err);
void bs_selection_free(bs_selection *selection);

/* Begins a read-only transaction with the selection's `session`. PostgreSQL ends it if we stall
 * for `stall_ms`, unless that is 0. */
bool bs_selection_begin_unlocked(const bs_selection *selection, bs_pg *pg, bool repeatable_read,
                                 int64_t stall_ms, bs_error *err);
/* The same, and then locks what the selection reads, for which it waits as long as the waiter
 * allows. Fails if the member's type has changed. `repeatable_read` needs a `lockable` one. */
bool bs_selection_begin(const bs_selection *selection, bs_pg *pg, bool repeatable_read,
                        int64_t stall_ms, bs_error *err);

/* Streams the members whose rows also meet `condition`, which a LIMIT may follow, in one
 * statement. With no condition it copies the column itself, which suits only a `whole_column` of a
 * table without children, in a type that is `sent_as_is`. */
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
