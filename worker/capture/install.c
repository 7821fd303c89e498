#include "capture/install.h"

#include "capture/trigger_sql.h"
#include "embedded/sql.h"
#include "source/source.h"

/* The statements are dollar-quoted, with tags that start so. */
static bool can_be_quoted(const char *text, bs_error *err)
{
    return !strstr(text, "$bloomswap")
           || bs_fail(err, BS_ERR_CONFIG, "spell it another way",
                      "a trigger's `table`, `member` and `where` cannot contain $bloomswap");
}

static bool finish(const bs_installation *what, bs_pg *pg, const bs_buffer *statement,
                   bs_error *err)
{
    if (!what->execute
        || bs_pg_run(pg, "{statement}", BS_VALUES("statement", statement->data), err))
        return true;
    if (bs_pg_failed_with(pg, "42501"))
        bs_error_remedy(err, "connect as the table's owner, with CREATE on its schema; or add "
                             "--print, and give the SQL to a DBA");
    if (bs_pg_failed_with(pg, "42P17")) {
        err->kind = BS_ERR_CONFIG;
        bs_error_remedy(err, "leave out now() and its like, or set `follow: off`");
    }
    return false;
}

static bool compose(const bs_trigger_sql *sql, bs_pg *pg, bs_buffer *statement, bs_error *err)
{
    const bs_selection *selection = sql->selection;
    bs_buffer role = {0};
    bs_buffer immutable = {0};
    bool ok = bs_selection_begin(selection, pg, false, 0, err)
              && bs_trigger_check_source(sql, pg, &role, err) && can_be_quoted(sql->body.data, err)
              && can_be_quoted(role.data, err);

    bs_pg_rollback(pg);
    if (ok && sql->removals)
        bs_pg_fill(pg, bs_sql_trigger_immutable,
                   BS_VALUES(BS_TRIGGER_VALUES(sql), "search_path", selection->search_path.data),
                   &immutable);
    if (ok)
        bs_pg_fill(pg, bs_sql_trigger_install,
                   BS_VALUES(BS_TRIGGER_VALUES(sql), "immutable", bs_buffer_text(&immutable),
                             "role", role.data, "events",
                             sql->removals ? "INSERT OR UPDATE OR DELETE" : "INSERT OR UPDATE"),
                   statement);
    ok = ok && bs_buffer_ok(&immutable, err) && bs_buffer_ok(statement, err);
    bs_buffer_free(&role);
    bs_buffer_free(&immutable);
    return ok;
}

/* To replace the function with its like would make a rebuild that is under way start again. */
static bool is_in_place(const bs_installation *what, const bs_trigger_sql *sql, bs_pg *pg)
{
    bs_buffer identity = {0};
    bs_error trouble;
    const bool ok = bs_selection_begin(sql->selection, pg, false, 0, &trouble)
                    && bs_trigger_check_installed(sql, pg, what->name, &identity, &trouble);

    bs_pg_rollback(pg);
    bs_buffer_free(&identity);
    return ok;
}

bool bs_trigger_install(const bs_installation *what, bs_buffer *statement, bs_error *err)
{
    const bs_source_options options = {
        .pin_path = true, .needs_primary = true, .skip_replica = true};
    bs_source *source = bs_source_open(what->source, options, NULL, err);
    bs_trigger_sql sql = {0};

    if (!source)
        return false;

    bs_pg *pg = bs_source_primary(source);
    bool ok =
        bs_trigger_sql_make(&sql, pg, bs_source_selection(source), what->name, what->removals, err)
        && compose(&sql, pg, statement, err)
        && (is_in_place(what, &sql, pg) || finish(what, pg, statement, err));
    bs_trigger_sql_free(&sql);
    bs_source_close(source);
    return ok;
}

/* Does not try the selection: by now its table or its columns may be gone. */
bool bs_trigger_uninstall(const bs_installation *what, bs_buffer *statement, bs_error *err)
{
    const char *table = what->source->table;

    if (!can_be_quoted(table, err))
        return false;

    bs_pg *pg = bs_pg_connect_primary(what->source->postgres, NULL, err);
    if (!pg)
        return false;
    bs_pg_fill(pg, bs_sql_trigger_uninstall,
               BS_VALUES("from", table, "prefix", bs_trigger_name_of(what->name).text), statement);

    bool ok = bs_buffer_ok(statement, err) && finish(what, pg, statement, err);
    bs_pg_close(pg);
    return ok;
}
