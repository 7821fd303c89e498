#include "source/query.h"

#include <ctype.h>
#include <strings.h>

#include "embedded/sql.h"
#include "postgres/wire.h"
#include "source/explain.h"

/* What follows the query's SELECT, or NULL if a ctid could not go there. A query that names ctid
 * itself could make it mean something else. */
static const char *list_of_columns(const char *query)
{
    static const char SELECT[] = "select";
    const char *start = query + strspn(query, " \t\r\n");

    if (strncasecmp(start, SELECT, strlen(SELECT)) != 0 || strcasestr(query, "union")
        || strcasestr(query, "ctid"))
        return NULL;
    start += strlen(SELECT);
    return isspace((unsigned char)*start) ? start : NULL;
}

static bool add_ctid(const char *columns, bs_buffer *paged, bs_error *err)
{
    bs_buffer query = {0};

    bs_buffer_printf(&query, "SELECT ctid,%s", columns);
    bs_pg_enclose(bs_buffer_text(&query), paged);
    bs_buffer_printf(paged, " AS bloomswap_source (ctid, bloomswap_member)");

    const bool ok = bs_buffer_ok(&query, err) && bs_buffer_ok(paged, err);
    bs_buffer_free(&query);
    return ok;
}

/* Sets `oid` if the added column comes straight from a table or view. */
static bool find_owner(bs_pg *pg, const char *paged, Oid *oid, bs_error *err)
{
    bs_error refusal;

    if (bs_pg_run(pg, bs_sql_query_ctid, BS_VALUES("paged", paged), &refusal)) {
        *oid = PQftable(pg->rows, 0);
        return true;
    }
    /* Class 42: the column spoils the query, or a grant on other columns leaves it out. */
    if (bs_pg_failed_with(pg, "42"))
        return true;
    *err = refusal;
    return false;
}

static bool try_pages(bs_selection *selection, bs_pg *pg, const char *paged, bs_error *err)
{
    Oid oid = InvalidOid;
    bs_query_plan plan;

    if (!find_owner(pg, paged, &oid, err))
        return false;
    if (oid == InvalidOid)
        return true;
    /* If a range cannot get inside the query, as with OFFSET 0, each slice would run all of it. */
    if (!bs_explain_query(pg,
                          BS_VALUES("from", paged, "member", selection->member.data, "where",
                                    "ctid >= '(0,0)' AND ctid < '(1,0)'"),
                          &plan, err)
        || !bs_pg_run(pg, bs_sql_query_table, BS_VALUES("oid", bs_number(oid).text), err))
        return false;
    if (plan.row_by_row && bs_pg_rows(pg) == 1) {
        bs_buffer_printf(&selection->table, "%s", bs_pg_text(pg, 0, 0));
        bs_buffer_printf(&selection->paged, "%s", paged);
    }
    return true;
}

bool bs_query_find_table(bs_selection *selection, bs_pg *pg, const char *query, bs_error *err)
{
    const char *columns = list_of_columns(query);
    bs_buffer paged = {0};
    bs_query_plan plan;

    if (!columns)
        return true;
    if (!bs_explain_query(pg, BS_VALUES(BS_SELECTION_VALUES(selection)), &plan, err))
        return false;

    const bool ok =
        !plan.row_by_row
        || (add_ctid(columns, &paged, err) && try_pages(selection, pg, paged.data, err));
    bs_buffer_free(&paged);
    return ok;
}
