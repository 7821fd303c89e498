#include "capture/trigger/install.h"

#include "capture/trigger/check.h"
#include "embedded/sql.h"
#include "source/source.h"

enum { RETRY_FOR_MS = 10000, LONGEST_TRY_MS = 2000 };

/* How long one try may wait for the table's lock, which holds up writers. That is half of
 * `max_pause`, which leaves the other half for the work itself. Changing a trigger always takes a
 * pause, so `max_pause: 0s` gets the usual one. */
static int64_t try_ms(const bs_capture_spec *capture)
{
    const int64_t pause_ms = capture->max_pause_ms ? capture->max_pause_ms : BS_USUAL_PAUSE_MS;

    return (int64_t)bs_min((size_t)pause_ms / 2, LONGEST_TRY_MS);
}

/* For try_declare.sql and lock_tables.sql. */
#define TRY_VALUES(what)                                                                           \
    "patience_ms", bs_number(RETRY_FOR_MS).text, "wait_ms", bs_number(try_ms((what)->capture)).text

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
        || bs_pg_run_slow(pg, RETRY_FOR_MS, "SET LOCAL statement_timeout = 0; {statement}",
                          BS_VALUES("statement", statement->data), err))
        return true;
    if (bs_pg_failed_with(pg, "42501"))
        bs_error_remedy(err, "connect as the table's owner; or add "
                             "--print, and give the SQL to a DBA");
    /* A trigger that is not ALWAYS would miss the rows that replication writes. */
    if (bs_pg_failed_with(pg, "0A000"))
        bs_error_remedy(err, "this table cannot have a trigger that is enabled ALWAYS: use "
                             "`capture: reread`, or for a hypertable, upgrade TimescaleDB");
    if (bs_pg_lock_was_denied(pg))
        bs_error_remedy(err, "run it again when no transaction stays open on the table, or raise "
                             "`max_pause`, which is how long each try may hold writers");
    return false;
}

static bool compose(const bs_installation *what, const bs_trigger_sql *sql, const bs_pg *pg,
                    const char *role, bs_buffer *statement, bs_error *err)
{
    const bs_selection *selection = sql->selection;
    const char *const texts[] = {selection->from.data, selection->member.data,
                                 selection->where.data, selection->session.data, role};

    for (size_t i = 0; i < BS_COUNT(texts); i++)
        if (!can_be_quoted(texts[i], err))
            return false;
    bs_pg_fill(pg, bs_sql_trigger_install,
               BS_VALUES(BS_TRIGGER_VALUES(sql), TRY_VALUES(what), "session",
                         selection->session.data, "role", role, "most",
                         bs_number(BS_MOST_TRIGGERS).text, "events",
                         sql->removals ? "INSERT OR UPDATE OR DELETE" : "INSERT OR UPDATE"),
               statement);
    return bs_buffer_ok(statement, err);
}

static bool install(const bs_installation *what, const bs_trigger_sql *sql, bs_pg *pg,
                    bs_buffer *statement, bs_error *err)
{
    BS_SCOPED(bs_trigger_source) source = {0};
    BS_SCOPED(bs_buffer) identity = {0};
    bs_error trouble;
    const bool ok = bs_selection_begin(sql->selection, pg, false, 0, err)
                    && bs_trigger_check_source(sql, pg, &source, err)
                    && compose(what, sql, pg, source.role.data, statement, err);
    /* If the right trigger is installed, leave it alone. Replacing its function would make a
     * rebuild that is under way start again. */
    const bool in_place =
        ok && what->execute && bs_trigger_check_installed(sql, pg, &source, &identity, &trouble);

    bs_pg_rollback(pg);
    return ok && (in_place || finish(what, pg, statement, err));
}

bool bs_trigger_install(const bs_installation *what, bs_buffer *statement, bs_error *err)
{
    bs_source *source = bs_source_open(what->source, BS_SOURCE_NO_REPLICA, NULL, err);
    BS_SCOPED(bs_trigger_sql) sql = {0};

    if (!source)
        return false;

    bs_pg *pg = bs_source_primary(source);
    bool ok = bs_trigger_sql_make(&sql, pg, bs_source_selection(source), what->capture->filter,
                                  what->capture->removals, err)
              && install(what, &sql, pg, statement, err);
    bs_source_close(source);
    return ok;
}

/* Does not try the selection: by now its table or its columns may be gone. */
bool bs_trigger_uninstall(const bs_installation *what, bs_buffer *statement, bs_error *err)
{
    bs_pg *pg = bs_pg_connect_primary(what->source->postgres, NULL, err);
    BS_SCOPED(bs_buffer) table = {0};
    bool ok = pg && bs_selection_find_table(pg, what->source->table, &table, err)
              && can_be_quoted(bs_buffer_text(&table), err);

    if (ok) {
        bs_pg_fill(pg, bs_sql_trigger_uninstall,
                   BS_VALUES(TRY_VALUES(what), "from", bs_buffer_text(&table), "prefix",
                             bs_trigger_name_of(what->capture->filter).text, "home",
                             bs_trigger_home_of(what->capture->filter, bs_pg_text(pg, 0, 1)).text),
                   statement);
        ok = bs_buffer_ok(statement, err) && finish(what, pg, statement, err);
    }
    bs_pg_close(pg);
    return ok;
}
