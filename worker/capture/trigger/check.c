#include "capture/trigger/check.h"

#include "embedded/sql.h"
#include "runtime/label.h"
#include "source/explain.h"

static bool unsuitable(bs_error *err)
{
    err->kind = BS_ERR_CONFIG;
    bs_error_remedy(err, "make `member` and `where` depend on one row of a table alone, or use "
                         "capture: reread");
    return false;
}

static bool explain(const bs_trigger_sql *sql, bs_pg *pg, const char *columns, const char *path,
                    const char *member, const char *where, bs_buffer *meaning, bs_error *err)
{
    if (!bs_pg_run(pg, bs_sql_trigger_explain,
                   BS_VALUES("columns", columns, "path", path, "member", member, "where", where,
                             BS_TRIGGER_VALUES(sql)),
                   err))
        return false;
    bs_explain_output(pg, meaning);
    return bs_buffer_ok(meaning, err);
}

bool bs_trigger_check_source(const bs_trigger_sql *sql, bs_pg *pg, bs_trigger_source *source,
                             bs_error *err)
{
    enum { COLUMNS, UNFIT_PART, ROLE };
    const bs_selection *selection = sql->selection;

    if (!bs_pg_run(pg, bs_sql_trigger_table, BS_VALUES(BS_TRIGGER_VALUES(sql)), err))
        return false;
    if (bs_pg_bytes(pg, 0, UNFIT_PART).size > 0) {
        bs_error_set(err, BS_ERR_CONFIG, "", "a trigger cannot see the changes of %s, %s",
                     bs_pg_text(pg, 0, UNFIT_PART), "which is not a plain or partitioned table");
        return unsuitable(err);
    }
    bs_buffer_printf(&source->role, "%s", bs_pg_text(pg, 0, ROLE));
    bs_buffer_printf(&source->columns, "%s", bs_pg_text(pg, 0, COLUMNS));
    if (!bs_buffer_ok(&source->role, err) || !bs_buffer_ok(&source->columns, err))
        return false;
    if (!explain(sql, pg, source->columns.data, selection->search_path.data, selection->member.data,
                 selection->where.data, &source->meaning, err)) {
        if (!bs_pg_failed_with(pg, "42703") && !bs_pg_failed_with(pg, "42P01"))
            return false;
        bs_error_prefix(err, "a trigger sees only a row's stored columns");
        return unsuitable(err);
    }
    if (bs_explain_mentions(pg, "Subplan Name", "")) {
        bs_error_set(err, BS_ERR_CONFIG, "",
                     "`member` or `where` has a subquery, whose changes a trigger cannot see");
        return unsuitable(err);
    }
    return true;
}

void bs_trigger_source_free(bs_trigger_source *source)
{
    bs_buffer_free(&source->role);
    bs_buffer_free(&source->columns);
    bs_buffer_free(&source->meaning);
}

static bool needs_install(const bs_trigger_sql *sql, const char *problem, bs_error *err)
{
    const bs_shell_word filter = bs_shell_word_of(sql->filter);

    bs_error_set(err, BS_ERR_FAILED, "upgrade this worker", "the trigger %s", problem);
    if (strstr(problem, "by a later version"))
        return false;
    bs_error_remedy(err,
                    "run `bloomswap install %s` as the table's owner, or give a DBA the SQL that "
                    "`bloomswap install --print %s` prints for this role",
                    filter.text, filter.text);
    return false;
}

bool bs_trigger_check_installed(const bs_trigger_sql *sql, bs_pg *pg,
                                const bs_trigger_source *source, bs_buffer *identity, bs_error *err)
{
    enum { PROBLEM, MAY_USE_LOG, IDENTITY, PATH, MEMBER, WHERE };
    BS_SCOPED(bs_buffer) bound = {0};

    if (!bs_pg_run(pg, bs_sql_trigger_check,
                   BS_VALUES(BS_TRIGGER_VALUES(sql), "identity", sql->identity.data), err))
        return false;
    if (bs_pg_bytes(pg, 0, PROBLEM).size > 0)
        return needs_install(sql, bs_pg_text(pg, 0, PROBLEM), err);
    if (!bs_pg_bool(pg, 0, MAY_USE_LOG)) {
        bs_error_set(err, BS_ERR_FAILED, "", "permission denied for the trigger's log");
        bs_error_remedy(err, "GRANT SELECT, DELETE ON %s TO \"%s\"; GRANT UPDATE ON %s TO \"%s\"",
                        sql->log.data, source->role.data, sql->switch_.data, source->role.data);
        return false;
    }
    bs_buffer_printf(identity, "%s", bs_pg_text(pg, 0, IDENTITY));

    /* A new function, or a column's new type, can give the same words another meaning. */
    const bool explained =
        explain(sql, pg, source->columns.data, bs_pg_text(pg, 0, PATH), bs_pg_text(pg, 0, MEMBER),
                bs_pg_text(pg, 0, WHERE), &bound, err);
    if (explained && bs_bytes_equal(bs_buffer_bytes(&bound), bs_buffer_bytes(&source->meaning)))
        return bs_buffer_ok(identity, err);
    if (!explained && !bs_pg_failed_with(pg, "42") && !bs_pg_failed_with(pg, "3F"))
        return false;
    return needs_install(
        sql, "is bound to other functions, types or values than `member` and `where` now mean",
        err);
}
