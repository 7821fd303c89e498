#include "source/selection.h"

#include <poll.h>
#include <stdlib.h>
#include <time.h>

#include "embedded/sql.h"
#include "postgres/wire.h"
#include "source/member.h"

/* Fewer may be a catch-up, where every millisecond counts. */
enum { MANY_ROWS = 100000 };

#define AT(field) offsetof(bs_selection, field)
static const size_t BUFFERS[] = {
    AT(from),          AT(member), AT(where), AT(session), AT(search_path), AT(materialized_view),
    AT(subscriptions), AT(schema), AT(name),
};

static bool learn_session(bs_selection *selection, bs_pg *pg, bs_error *err)
{
    enum { STATEMENTS, SEARCH_PATH };

    if (!bs_pg_run(pg, bs_sql_session, NULL, err))
        return false;
    bs_buffer_printf(&selection->session, "%s", bs_pg_text(pg, 0, STATEMENTS));
    bs_buffer_printf(&selection->search_path, "%s", bs_pg_text(pg, 0, SEARCH_PATH));
    return true;
}

static bool name_table(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                       bs_error *err)
{
    enum { SCHEMA, NAME, IS_TABLE, LOCKABLE, ANALYZED, MEMBER_IS_COLUMN };

    if (!bs_pg_run(pg, bs_sql_describe_table,
                   BS_VALUES("from", spec->table, "member", spec->member), err))
        return false;
    if (bs_pg_rows(pg) == 0)
        return bs_fail(err, BS_ERR_FAILED,
                       "check `table` and the database in `postgres`; a name with capitals needs "
                       "double quotes inside the YAML value",
                       "table %s does not exist", spec->table);

    const char *schema = bs_pg_text(pg, 0, SCHEMA);
    const char *name = bs_pg_text(pg, 0, NAME);
    bs_buffer_printf(&selection->schema, "%s", schema);
    bs_buffer_printf(&selection->name, "%s", name);
    bs_pg_fill(pg, "{\"schema\"}.{\"name\"}", BS_VALUES("schema", schema, "name", name),
               &selection->from);
    selection->is_table = bs_pg_bool(pg, 0, IS_TABLE);
    selection->analyzed = selection->is_table && bs_pg_bool(pg, 0, ANALYZED);
    selection->lockable = selection->is_table && bs_pg_bool(pg, 0, LOCKABLE);

    /* Unquoted, a column called `user` would be read as the name of our own role. */
    if (bs_pg_bool(pg, 0, MEMBER_IS_COLUMN))
        bs_pg_fill(pg, "{\"member\"}", BS_VALUES("member", spec->member), &selection->member);
    else
        bs_pg_enclose(spec->member, &selection->member);
    return true;
}

static void name_query(bs_selection *selection, const char *query)
{
    bs_pg_enclose(query, &selection->from);
    bs_buffer_printf(&selection->from, " AS bloomswap_source");
    bs_buffer_printf(&selection->member, "*");
}

static bool probe(const bs_selection *selection, bs_pg *pg, unsigned *type_oid, bs_error *err)
{
    if (!bs_pg_run_slow(pg, BS_PG_NO_LIMIT, bs_sql_probe, BS_VALUES(BS_SELECTION_VALUES(selection)),
                        err))
        return false;
    if (PQnfields(pg->rows) == 0)
        return bs_fail(err, BS_ERR_CONFIG, "select the member as its first column",
                       "`query` returns no column");
    *type_oid = PQftype(pg->rows, 0);
    return true;
}

static bool is_whole(const bs_selection *selection, bs_error *err)
{
    for (size_t i = 0; i < BS_COUNT(BUFFERS); i++)
        if (!bs_buffer_ok((const bs_buffer *)((const char *)selection + BUFFERS[i]), err))
            return false;
    return true;
}

static bool learn_member(bs_selection *selection, bs_pg *pg, bool is_query, bs_error *err)
{
    if (!probe(selection, pg, &selection->type_oid, err))
        return false;
    if (is_query) {
        bs_buffer_printf(&selection->name, "%s", PQfname(pg->rows, 0));
        bs_buffer_printf(&selection->from, " (bloomswap_member)");
        bs_buffer_clear(&selection->member);
        bs_buffer_printf(&selection->member, "bloomswap_member");
    }
    return is_whole(selection, err)
           && bs_member_examine(selection, pg,
                                is_query ? selection->name.data : selection->member.data, err);
}

/* Goes by the locks that the probe has taken. */
static bool find_copies(bs_selection *selection, bs_pg *pg, bs_error *err)
{
    enum { MATERIALIZED_VIEW, SUBSCRIPTIONS };

    if (!bs_pg_run(pg, bs_sql_copies, NULL, err))
        return false;
    bs_buffer_printf(&selection->materialized_view, "%s", bs_pg_text(pg, 0, MATERIALIZED_VIEW));
    bs_buffer_printf(&selection->subscriptions, "%s", bs_pg_text(pg, 0, SUBSCRIPTIONS));
    return true;
}

bool bs_selection_resolve(bs_selection *selection, bs_pg *pg, const bs_source_spec *spec,
                          bs_error *err)
{
    bs_pg_enclose(spec->where ? spec->where : "true", &selection->where);
    if (spec->query)
        name_query(selection, spec->query);
    else if (!name_table(selection, pg, spec, err))
        return false;

    const bool ok = learn_session(selection, pg, err) && is_whole(selection, err)
                    && bs_selection_begin(selection, pg, false, 0, err)
                    && learn_member(selection, pg, spec->query != NULL, err)
                    && find_copies(selection, pg, err) && is_whole(selection, err);
    bs_pg_rollback(pg);
    return ok;
}

void bs_selection_free(bs_selection *selection)
{
    for (size_t i = 0; i < BS_COUNT(BUFFERS); i++)
        bs_buffer_free((bs_buffer *)((char *)selection + BUFFERS[i]));
}

bool bs_selection_begin(const bs_selection *selection, bs_pg *pg, bool repeatable_read,
                        int64_t stall_ms, bs_error *err)
{
    bool has_transaction_timeout = PQserverVersion(pg->connection) >= 170000;

    return bs_pg_run(pg, bs_sql_begin,
                     BS_VALUES("isolation", repeatable_read ? "REPEATABLE READ" : "READ COMMITTED",
                               "stall_ms", bs_number(stall_ms).text, "session",
                               selection->session.data, "newer",
                               has_transaction_timeout ? "SET LOCAL transaction_timeout = 0;" : ""),
                     err);
}

bool bs_selection_recheck(const bs_selection *selection, bs_pg *pg, bs_error *err)
{
    unsigned type_oid;

    return probe(selection, pg, &type_oid, err)
           && (type_oid == selection->type_oid
               || bs_fail(err, BS_ERR_FAILED, "run again",
                          "the member's type changed during the rebuild"));
}

/* The server sends 8 KB at a time, and would pay for waking us on each. */
static void let_rows_gather(const bs_pg *pg)
{
    static const struct timespec NAP = {.tv_nsec = 700000};
    struct pollfd socket = {.fd = PQsocket(pg->connection), .events = POLLIN};

    if (poll(&socket, 1, 0) == 0)
        (void)nanosleep(&NAP, NULL);
}

static bool read_copy(bs_pg *pg, bs_decoder *decoder, bs_error *err)
{
    for (;;) {
        char *message;
        int size = PQgetCopyData(pg->connection, &message, 1);

        /* Rows can come by the million and the statement still fail: only its result counts. */
        if (size == -1)
            return bs_pg_finish(pg, BS_PG_NO_LIMIT, err);
        if (size < 0)
            return bs_pg_fail(pg, NULL, err);
        if (size == 0) {
            if (decoder->rows > MANY_ROWS)
                let_rows_gather(pg);
            if (!bs_pg_poll(&pg, 1, BS_TICK_MS, err))
                return false;
            continue;
        }

        bool ok = bs_decode_copy(decoder, (bs_bytes){(uint8_t *)message, (size_t)size}, err);
        PQfreemem(message);
        if (!ok)
            return false;
    }
}

bool bs_selection_copy(const bs_selection *selection, bs_pg *pg, const char *condition,
                       bs_member_sink sink, bs_tally *tally, bs_error *err)
{
    bs_decoder decoder = BS_SELECTION_DECODER(selection, sink);

    if (!bs_pg_run_slow(pg, BS_PG_NO_LIMIT, bs_sql_copy,
                        BS_VALUES(BS_SELECTION_VALUES(selection), "condition", condition), err)
        || !read_copy(pg, &decoder, err) || !bs_decode_flush(&decoder, err))
        return false;
    tally->rows += decoder.rows;
    tally->nulls += decoder.nulls;
    return decoder.copy_ended
           || bs_fail(err, BS_ERR_FAILED, "run again", "PostgreSQL's rows ended early");
}
