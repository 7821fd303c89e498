#include "source/reread.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "embedded/sql.h"
#include "source/explain.h"
#include "source/source_internal.h"

/* age() goes by 32 bits. */
static const int64_t MOST_TRANSACTIONS = INT64_C(1) << 30;

/* In a mark, each table has a line with its id and these. */
typedef struct {
    int64_t horizon; /* the oldest transaction that was open; 0 if the mark lacks the table */
    int64_t next;    /* neither this transaction nor any later one had ended */
    /* A digest of the table's definition and the server's start. It is 0 if a member can come with
     * no write to its row, and the rest then mean nothing. */
    int64_t catalog;
    int64_t writes;  /* a digest of the table's write counters; 0 if they cannot be trusted */
    int64_t updates; /* the rows that PostgreSQL has counted as updated */
} table_mark;

static table_mark find_mark(const char *text, uint64_t id)
{
    table_mark mark = {0};
    int64_t *const fields[] = {&mark.horizon, &mark.next, &mark.catalog, &mark.writes,
                               &mark.updates};
    char start[32];
    const int size = snprintf(start, sizeof start, "\n%" PRIu64 " ", id);
    char *at = strstr(text, start);

    for (size_t i = 0; at && i < BS_COUNT(fields); i++)
        *fields[i] = strtoll(i == 0 ? at + size : at, &at, 10);
    return mark;
}

/* Leaves the mark alone unless a row by itself decides its member. */
static bool describe_table(const bs_selection *selection, bs_pg *pg, table_mark *mark,
                           bs_error *err)
{
    enum { CATALOG, WRITES, UPDATES };
    const bs_values values = BS_VALUES(BS_SELECTION_VALUES(selection));
    bs_query_plan plan;

    if (!bs_explain_query(pg, values, &plan, err))
        return false;
    /* A member of these kinds cannot stand in a WHERE clause. */
    if (bs_explain_mentions(pg, "Node Type", "ProjectSet")
        || bs_explain_mentions(pg, "Node Type", "Agg"))
        return true;
    /* An extension keeps these rows, compressed or on other servers, without our xmin. */
    if (bs_explain_mentions(pg, "Node Type", "Custom Scan"))
        return true;
    if (!bs_pg_run(pg, bs_sql_immutable_explain, values, err))
        return false;
    if (bs_explain_mentions(pg, "Relation Name", ""))
        return true;
    if (!bs_pg_run(pg, bs_sql_catalog, values, err))
        return false;
    mark->catalog = bs_pg_int(pg, 0, CATALOG);
    mark->writes = bs_pg_int(pg, 0, WRITES);
    mark->updates = bs_pg_int(pg, 0, UPDATES);
    return true;
}

static bool append_mark(bs_source_table *table, void *text, bs_error *err)
{
    enum { HORIZON, NEXT };
    const bs_selection *selection = &table->selection;
    /* A standby's snapshot does not list the transactions that are open. */
    const bool can_tell = selection->lockable && !table->database->standby;
    bs_pg *pg = table->database->pg;
    table_mark mark = {0};
    const bool ok = bs_selection_begin(selection, pg, false, 0, err)
                    && (!can_tell || describe_table(selection, pg, &mark, err))
                    && bs_pg_run(pg, bs_sql_horizon, NULL, err);

    if (ok)
        bs_buffer_printf(text, "\n%" PRIu64 " %s %s %" PRId64 " %" PRId64 " %" PRId64, table->id,
                         bs_pg_text(pg, 0, HORIZON), bs_pg_text(pg, 0, NEXT), mark.catalog,
                         mark.writes, mark.updates);
    bs_pg_rollback(pg);
    return ok;
}

bool bs_source_take_mark(bs_source *source, bs_buffer *mark, bs_error *err)
{
    bs_buffer_clear(mark);
    return bs_source_add_new_tables(source, err)
           && bs_source_for_each(source, append_mark, mark, err) && bs_buffer_ok(mark, err);
}

static bool changed_by_writes(table_mark since, table_mark now)
{
    return since.catalog != 0 && since.catalog == now.catalog && since.horizon <= now.horizon
           && now.horizon - since.horizon < MOST_TRANSACTIONS;
}

bs_source_change bs_source_compare(const char *since, const char *now, bool trust_counters)
{
    bs_source_change all = {.horizon_moved = true, .by_writes = true, .quiet = true};

    for (const char *line = strchr(now, '\n'); line; line = strchr(line + 1, '\n')) {
        const uint64_t id = strtoull(line + 1, NULL, 10);
        const table_mark from = find_mark(since, id), to = find_mark(line, id);
        const bool by_writes = changed_by_writes(from, to);
        const bool is_idle = to.next == from.horizon;

        all.horizon_moved &=
            from.horizon != 0 && (from.horizon != to.horizon || (is_idle && by_writes));
        all.by_writes &= by_writes;
        all.quiet &= by_writes
                     && (is_idle || (trust_counters && to.writes != 0 && to.writes == from.writes));
        all.updates = by_writes && all.updates >= 0 && to.updates >= from.updates
                          ? all.updates + to.updates - from.updates
                          : -1;
    }
    return all;
}

typedef struct {
    const char *since, *now;
    bs_member_sink sink;
} rereading;

static bool reread(bs_source_table *table, void *context, bs_error *err)
{
    const rereading *how = context;
    const table_mark since = find_mark(how->since, table->id);
    BS_SCOPED(bs_buffer) changed = {0};

    if (changed_by_writes(since, find_mark(how->now, table->id)))
        bs_pg_fill(table->database->pg, bs_sql_changed,
                   BS_VALUES("horizon", bs_number(since.horizon).text), &changed);
    return bs_buffer_ok(&changed, err) && bs_table_scan(table, changed.data, NULL, how->sink, err);
}

bool bs_source_reread(bs_source *source, const char *since, const char *now, bs_member_sink sink,
                      bs_error *err)
{
    return bs_source_for_each(source, reread, &(rereading){since, now, sink}, err);
}
