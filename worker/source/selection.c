#include "source/selection.h"

#include "embedded/sql.h"
#include "source/explain.h"

#define AT(field) offsetof(bs_selection, field)
static const size_t BUFFERS[] = {
    AT(from),          AT(member), AT(where), AT(session),  AT(search_path), AT(materialized_view),
    AT(subscriptions), AT(schema), AT(name),  AT(encoding),
};

static bool read_session(bs_selection *selection, bs_pg *pg, bs_error *err)
{
    enum { STATEMENTS, SEARCH_PATH, ENCODING };

    if (!bs_pg_run_on_path(pg, bs_sql_session, NULL, err))
        return false;
    bs_buffer_printf(&selection->session, "%s", bs_pg_text(pg, 0, STATEMENTS));
    bs_buffer_printf(&selection->search_path, "%s", bs_pg_text(pg, 0, SEARCH_PATH));
    bs_buffer_printf(&selection->encoding, "%s", bs_pg_text(pg, 0, ENCODING));
    return true;
}

bool bs_selection_find_table(bs_pg *pg, const char *table, bs_buffer *full_name, bs_error *err)
{
    if (!bs_pg_run_on_path(pg, bs_sql_find_table, BS_VALUES("table", table), err))
        return false;
    bs_buffer_printf(full_name, "%s", bs_pg_text(pg, 0, 0));
    return bs_buffer_ok(full_name, err);
}

bool bs_selection_list_tables(bs_pg *pg, const char *table, bs_buffer *names, bool *is_pattern,
                              bs_error *err)
{
    bs_error failure;

    /* Up to version 15, PostgreSQL raises an error for a text that is not a name at all. */
    if (!bs_selection_find_table(pg, table, names, &failure) && !bs_pg_failed_with(pg, "42602")) {
        *err = failure;
        return false;
    }
    *is_pattern = names->size == 0 && strpbrk(table, "*?[(|+{") != NULL;
    if (*is_pattern && !bs_pg_run_on_path(pg, bs_sql_match_tables, BS_VALUES("table", table), err))
        return false;
    for (size_t row = 0; *is_pattern && row < bs_pg_rows(pg); row++)
        bs_buffer_append(names, bs_pg_text(pg, row, 0), strlen(bs_pg_text(pg, row, 0)) + 1);
    return bs_buffer_ok(names, err)
           && (names->size > 0
               || bs_fail(err, BS_ERR_FAILED,
                          "check `table` with its schema and its capitals, and the database and "
                          "any schema in `postgres`",
                          *is_pattern ? "no table matches %s" : "table %s does not exist", table));
}

static bool resolve_table(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                          const char *table, bs_error *err)
{
    enum {
        SCHEMA,
        NAME,
        IS_TABLE,
        LOCKABLE,
        ANALYZED,
        MEMBER_IS_COLUMN,
        IS_PLAIN_COLUMN,
        RELATIONS
    };

    if (!bs_pg_run(pg, bs_sql_describe_table, BS_VALUES("from", table, "member", spec->member),
                   err))
        return false;
    if (bs_pg_rows(pg) == 0)
        return bs_fail(err, BS_ERR_FAILED, "run again", "table %s has just been dropped", table);

    const char *schema = bs_pg_text(pg, 0, SCHEMA);
    const char *name = bs_pg_text(pg, 0, NAME);
    bs_buffer_printf(&selection->schema, "%s", schema);
    bs_buffer_printf(&selection->name, "%s", name);
    bs_pg_fill(pg, "{\"schema\"}.{\"name\"}", BS_VALUES("schema", schema, "name", name),
               &selection->from);
    selection->is_table = bs_pg_bool(pg, 0, IS_TABLE);
    selection->analyzed = selection->is_table && bs_pg_bool(pg, 0, ANALYZED);
    selection->lockable = selection->is_table && bs_pg_bool(pg, 0, LOCKABLE);
    selection->relations = (uint64_t)bs_pg_int(pg, 0, RELATIONS);
    selection->whole_column = !spec->where && bs_pg_bool(pg, 0, IS_PLAIN_COLUMN);

    /* Unquoted, a column called `user` would be read as the name of our own role. */
    if (bs_pg_bool(pg, 0, MEMBER_IS_COLUMN))
        bs_pg_fill(pg, "{\"member\"}", BS_VALUES("member", spec->member), &selection->member);
    else
        bs_pg_enclose(spec->member, &selection->member);
    return true;
}

static void resolve_query(bs_selection *selection, const char *query)
{
    bs_pg_enclose(query, &selection->from);
    bs_buffer_printf(&selection->from, " AS bloomswap_source");
    bs_buffer_printf(&selection->member, "*");
}

static bool buffers_ok(const bs_selection *selection, bs_error *err)
{
    for (size_t i = 0; i < BS_COUNT(BUFFERS); i++)
        if (!bs_buffer_ok((const bs_buffer *)((const char *)selection + BUFFERS[i]), err))
            return false;
    return true;
}

/* Finds the member's type from the connection's last rows, which are those of probe.sql. */
static bool resolve_member(bs_selection *selection, bs_pg *pg, bool is_query, bs_error *err)
{
    selection->type.oid = bs_pg_column_type(pg, 0);
    if (selection->type.oid == 0)
        return bs_fail(err, BS_ERR_CONFIG, "select the member as its first column",
                       "`query` returns no column");
    if (is_query) {
        bs_buffer_printf(&selection->name, "%s", bs_pg_column_name(pg, 0));
        bs_buffer_printf(&selection->from, " (bloomswap_member)");
        bs_buffer_clear(&selection->member);
        bs_buffer_printf(&selection->member, "bloomswap_member");
    }

    const char *name = is_query ? selection->name.data : selection->member.data;
    if (!buffers_ok(selection, err) || !bs_member_type_resolve(&selection->type, pg, name, err)
        || !bs_explain_check_member(pg, BS_VALUES(BS_SELECTION_VALUES(selection)), err))
        return false;
    selection->reads_clock = bs_explain_reads_clock(pg);
    return true;
}

/* Finds the materialized views and subscribed tables among the relations that the probe has
 * locked. */
static bool find_copies(bs_selection *selection, bs_pg *pg, bs_error *err)
{
    enum { MATERIALIZED_VIEW, SUBSCRIPTIONS, RELATIONS };

    if (!bs_pg_run(pg, bs_sql_copies, NULL, err))
        return false;
    bs_buffer_printf(&selection->materialized_view, "%s", bs_pg_text(pg, 0, MATERIALIZED_VIEW));
    bs_buffer_printf(&selection->subscriptions, "%s", bs_pg_text(pg, 0, SUBSCRIPTIONS));
    selection->relations = (uint64_t)bs_pg_int(pg, 0, RELATIONS);
    return true;
}

bool bs_selection_resolve(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                          const char *table, bs_error *err)
{
    bs_pg_enclose(spec->where ? spec->where : "true", &selection->where);
    if (spec->query)
        resolve_query(selection, spec->query);
    return spec->query || resolve_table(selection, pg, spec, table, err);
}

bool bs_selection_probe(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                        bs_error *err)
{
    const bool ok = read_session(selection, pg, err) && buffers_ok(selection, err)
                    && bs_selection_begin(selection, pg, false, 0, err)
                    && resolve_member(selection, pg, spec->query != NULL, err)
                    && find_copies(selection, pg, err) && buffers_ok(selection, err);
    bs_pg_rollback(pg);
    return ok;
}

void bs_selection_free(bs_selection *selection)
{
    for (size_t i = 0; i < BS_COUNT(BUFFERS); i++)
        bs_buffer_free((bs_buffer *)((char *)selection + BUFFERS[i]));
}

bool bs_selection_begin_unlocked(const bs_selection *selection, bs_pg *pg, bool repeatable_read,
                                 int64_t stall_ms, bs_error *err)
{
    bool has_transaction_timeout = bs_pg_server_version(pg) >= 170000;

    return bs_pg_run(pg, bs_sql_begin,
                     BS_VALUES("isolation", repeatable_read ? "REPEATABLE READ" : "READ COMMITTED",
                               "stall_ms", bs_number(stall_ms).text, "session",
                               selection->session.data, "newer",
                               has_transaction_timeout ? "SET LOCAL transaction_timeout = 0;" : ""),
                     err);
}

/* The lock must come before the snapshot: a snapshot that is older than a TRUNCATE sees the
 * reloaded table as empty. In READ COMMITTED no LOCK is needed, since each statement takes a new
 * snapshot after the probe has its locks. */
static bool probe(const bs_selection *selection, bs_pg *pg, bool repeatable_read, bs_error *err)
{
    BS_SCOPED(bs_buffer) lock = {0};

    if (repeatable_read)
        bs_buffer_printf(&lock, "LOCK TABLE %s IN ACCESS SHARE MODE;", selection->from.data);
    return bs_buffer_ok(&lock, err)
           && bs_pg_run_locking(
               pg, bs_sql_probe,
               BS_VALUES(BS_SELECTION_VALUES(selection), "lock", bs_buffer_text(&lock)), err);
}

bool bs_selection_begin(const bs_selection *selection, bs_pg *pg, bool repeatable_read,
                        int64_t stall_ms, bs_error *err)
{
    bs_error denied; /* a try that a later one makes good must leave err alone */

    while (!bs_selection_begin_unlocked(selection, pg, repeatable_read, stall_ms, &denied)
           || !probe(selection, pg, repeatable_read, &denied)) {
        if (!bs_pg_lock_was_denied(pg)) {
            *err = denied;
            return false;
        }
        bs_pg_rollback(pg);
    }
    return selection->type.oid == 0 || bs_pg_column_type(pg, 0) == selection->type.oid
           || bs_fail(err, BS_ERR_FAILED, "run again",
                      "the member's type changed during the rebuild");
}

static bool decode_message(void *decoder, bs_bytes message, bs_error *err)
{
    return bs_decode_copy(decoder, message, err);
}

bool bs_selection_copy(const bs_selection *selection, bs_pg *pg, const char *condition,
                       bs_member_sink sink, bs_error *err)
{
    bs_decoder decoder = BS_SELECTION_DECODER(selection, sink);

    if (!bs_pg_run_scan(pg, condition ? bs_sql_copy : bs_sql_copy_column,
                        BS_VALUES(BS_SELECTION_VALUES(selection), "condition", condition), err)
        || !bs_pg_read_copy(pg, decode_message, &decoder, err) || !bs_decode_flush(&decoder, err))
        return false;
    if (sink.nulls)
        *sink.nulls += decoder.nulls;
    return decoder.copy_ended
           || bs_fail(err, BS_ERR_FAILED, "run again", "PostgreSQL's rows ended early");
}
