#include "source/reread.h"

#include "embedded/sql.h"
#include "source/explain.h"
#include "source/source_internal.h"

/* age() goes by 32 bits. */
static const int64_t MOST_TRANSACTIONS = INT64_C(1) << 30;

/* Leaves the mark alone unless a row by itself decides its member. */
static bool describe_table(const bs_selection *selection, bs_pg *pg, bs_source_mark *mark,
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

bool bs_source_take_mark(bs_source *source, bs_source_mark *mark, bs_error *err)
{
    const bs_selection *selection = &source->selection;
    bs_pg *pg = source->pg;

    *mark = (bs_source_mark){0};

    /* A standby's snapshot does not list the transactions that are open. */
    const bool ok =
        bs_selection_begin(selection, pg, false, 0, err)
        && (!selection->lockable || source->standby || describe_table(selection, pg, mark, err))
        && bs_pg_run(pg, bs_sql_horizon, NULL, err);
    if (ok) {
        mark->horizon = bs_pg_int(pg, 0, 0);
        mark->next = bs_pg_int(pg, 0, 1);
    }
    bs_pg_rollback(pg);
    return ok;
}

bool bs_source_changed_by_writes(bs_source_mark since, bs_source_mark now)
{
    return since.catalog != 0 && since.catalog == now.catalog && since.horizon <= now.horizon
           && now.horizon - since.horizon < MOST_TRANSACTIONS;
}

bool bs_source_was_quiet(bs_source_mark since, bs_source_mark now, bool trust_counters)
{
    return bs_source_changed_by_writes(since, now)
           && (now.next == since.horizon
               || (trust_counters && now.writes != 0 && now.writes == since.writes));
}

bool bs_source_reread(bs_source *source, bs_source_mark since, bs_source_mark now,
                      bs_member_sink sink, bs_error *err)
{
    bs_buffer changed = {0};

    if (bs_source_changed_by_writes(since, now))
        bs_pg_fill(source->pg, bs_sql_changed, BS_VALUES("horizon", bs_number(since.horizon).text),
                   &changed);

    const bool ok =
        bs_buffer_ok(&changed, err) && bs_source_scan_where(source, changed.data, NULL, sink, err);
    bs_buffer_free(&changed);
    return ok;
}
