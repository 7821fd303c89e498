#include "capture/trigger_sql.h"

#include <stdio.h>

#include <xxhash.h>

#include "embedded/sql.h"

enum { LONGEST_PLAIN_NAME = 40, KEPT_OF_OTHER_NAMES = 30 };

static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
static const char USE_COLUMN[] = "capture: {column: NAME, overlap: 5m}";

bs_trigger_name bs_trigger_name_of(const char *filter)
{
    const size_t size = strlen(filter);
    bs_trigger_name name;

    if (size <= LONGEST_PLAIN_NAME && strspn(filter, PLAIN) == size)
        (void)snprintf(name.text, sizeof name.text, "bloomswap_%s", filter);
    else
        (void)snprintf(name.text, sizeof name.text, "bloomswap_%.*s_%08x", KEPT_OF_OTHER_NAMES,
                       filter, (unsigned)XXH3_64bits(filter, size));
    for (char *at = name.text; *at; at++)
        if (!strchr(PLAIN, *at))
            *at = '_';
    return name;
}

static void fill_body(bs_trigger_sql *sql, const bs_pg *pg)
{
    static const char *const TO_BYTES[] = {
        [BS_VALUE_TEXT] = "pg_catalog.convert_to({value}, 'UTF8')",
        [BS_VALUE_INTEGER] = "pg_catalog.convert_to({value}::text, 'UTF8')",
        [BS_VALUE_BYTES] = "{value}",
    };
    bs_buffer bytes = {0};
    bs_buffer added = {0};
    bs_buffer removed = {0};

    bs_pg_fill(pg, TO_BYTES[sql->selection->kind], BS_VALUES("value", sql->selection->value),
               &bytes);
    bs_pg_fill(pg, bs_sql_trigger_members,
               BS_VALUES(BS_TRIGGER_VALUES(sql), "bytes", bs_buffer_text(&bytes), "row", "NEW"),
               &added);
    bs_pg_fill(pg, bs_sql_trigger_members,
               BS_VALUES(BS_TRIGGER_VALUES(sql), "bytes", bs_buffer_text(&bytes), "row", "OLD"),
               &removed);
    bs_pg_fill(pg, bs_sql_trigger_body,
               BS_VALUES(BS_TRIGGER_VALUES(sql), "new_members", bs_buffer_text(&added),
                         "old_members", bs_buffer_text(&removed)),
               &sql->body);
    sql->body.failed |= bytes.failed || added.failed || removed.failed;
    bs_buffer_free(&bytes);
    bs_buffer_free(&added);
    bs_buffer_free(&removed);
}

bool bs_trigger_sql_make(bs_trigger_sql *sql, const bs_pg *pg, const bs_selection *selection,
                         const char *filter, bool removals, bs_error *err)
{
    const bs_bytes schema = bs_buffer_bytes(&selection->schema);

    sql->selection = selection;
    sql->removals = removals;
    sql->prefix = bs_trigger_name_of(filter);

    /* Positive, and far from the small numbers that applications choose for their own locks. */
    const uint64_t hash = XXH3_64bits_withSeed(sql->prefix.text, strlen(sql->prefix.text),
                                               XXH3_64bits(schema.data, schema.size));
    const int64_t key = (int64_t)(hash >> 3 << 1 | UINT64_C(1) << 62);
    sql->capture_key = bs_number(key);
    sql->fence_key = bs_number(key + 1);

    bs_pg_fill(pg, "{\"schema\"}.{prefix}", BS_VALUES(BS_TRIGGER_VALUES(sql)), &sql->function);
    bs_pg_fill(pg, "{function}_log", BS_VALUES(BS_TRIGGER_VALUES(sql)), &sql->log);
    bs_pg_fill(pg, bs_sql_tree, BS_VALUES(BS_TRIGGER_VALUES(sql)), &sql->tree);
    bs_pg_fill(pg, bs_sql_trigger_parts, BS_VALUES(BS_TRIGGER_VALUES(sql)), &sql->parts);
    bs_pg_fill(pg, bs_sql_trigger_identity, BS_VALUES(BS_TRIGGER_VALUES(sql)), &sql->identity);
    fill_body(sql, pg);
    return bs_buffer_ok(&sql->function, err) && bs_buffer_ok(&sql->log, err)
           && bs_buffer_ok(&sql->tree, err) && bs_buffer_ok(&sql->parts, err)
           && bs_buffer_ok(&sql->identity, err) && bs_buffer_ok(&sql->body, err);
}

void bs_trigger_sql_free(bs_trigger_sql *sql)
{
    bs_buffer_free(&sql->log);
    bs_buffer_free(&sql->function);
    bs_buffer_free(&sql->tree);
    bs_buffer_free(&sql->parts);
    bs_buffer_free(&sql->identity);
    bs_buffer_free(&sql->body);
}

static bool unsuitable(bs_error *err)
{
    err->kind = BS_ERR_CONFIG;
    bs_error_remedy(err, "make `member` and `where` depend on one row of a table alone, or use %s",
                    USE_COLUMN);
    return false;
}

bool bs_trigger_check_source(const bs_trigger_sql *sql, bs_pg *pg, bs_buffer *role, bs_error *err)
{
    enum { COLUMNS, UNFIT_PART, ROLE };

    if (!bs_pg_run(pg, bs_sql_trigger_table, BS_VALUES(BS_TRIGGER_VALUES(sql)), err))
        return false;
    if (bs_pg_bytes(pg, 0, UNFIT_PART).size > 0) {
        bs_error_set(err, BS_ERR_CONFIG, "", "a trigger cannot see the changes of %s, %s",
                     bs_pg_text(pg, 0, UNFIT_PART), "which is not a plain or partitioned table");
        return unsuitable(err);
    }
    bs_buffer_printf(role, "%s", bs_pg_text(pg, 0, ROLE));
    if (!bs_pg_run(pg, bs_sql_trigger_explain,
                   BS_VALUES(BS_TRIGGER_VALUES(sql), "columns", bs_pg_text(pg, 0, COLUMNS)), err)) {
        if (!bs_pg_failed_with(pg, "42703") && !bs_pg_failed_with(pg, "42P01"))
            return false;
        bs_error_prefix(err, "a trigger sees only a row's stored columns");
        return unsuitable(err);
    }
    if (strstr(bs_pg_text(pg, 0, 0), "\"Subplan Name\":")) {
        bs_error_set(err, BS_ERR_CONFIG, "",
                     "`member` or `where` has a subquery, whose changes a trigger cannot see");
        return unsuitable(err);
    }
    return bs_buffer_ok(role, err);
}

bool bs_trigger_check_installed(const bs_trigger_sql *sql, bs_pg *pg, const char *filter,
                                bs_buffer *identity, bs_error *err)
{
    enum { PROBLEM, MAY_USE_LOG, ROLE, IDENTITY };

    if (!bs_pg_run(pg, bs_sql_trigger_check,
                   BS_VALUES(BS_TRIGGER_VALUES(sql), "identity", sql->identity.data), err))
        return false;
    if (bs_pg_bytes(pg, 0, PROBLEM).size > 0) {
        bs_error_set(err, BS_ERR_FAILED, "", "the trigger %s", bs_pg_text(pg, 0, PROBLEM));
        bs_error_remedy(err,
                        "run `bloomswap install %s` as the table's owner, or give a DBA the "
                        "SQL of `bloomswap install --print %s`",
                        filter, filter);
        return false;
    }
    if (!bs_pg_bool(pg, 0, MAY_USE_LOG)) {
        bs_error_set(err, BS_ERR_FAILED, "", "permission denied for the trigger's log");
        bs_error_remedy(err, "GRANT SELECT, DELETE ON %s TO \"%s\"", sql->log.data,
                        bs_pg_text(pg, 0, ROLE));
        return false;
    }
    bs_buffer_printf(identity, "%s", bs_pg_text(pg, 0, IDENTITY));
    return bs_buffer_ok(identity, err);
}
