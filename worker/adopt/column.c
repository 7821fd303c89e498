#include "adopt/column.h"

#include <stdlib.h>

#include "embedded/sql.h"

enum {
    /* Enough to tell a match from chance, even where many rows are NULL. */
    FIRST_PAGES = 16,
    FIRST_ROWS = 100,
    FIRST_MEMBERS = 32,
    SAMPLED_PAGES = 200,
    EDGE_ROWS = 100,
    COUNTED_ROWS = 500000,
    READ_MS = 5000,
};

/* A statement can end up in the server's log, so it carries this hash in place of a member. */
#define HASH_OF(sql) "pg_catalog.hashtextextended(" sql "::text COLLATE \"C\", 0)"

/* Begins a transaction with a short lock_timeout, so that a read does not queue behind a
 * migration. */
static bool begin(const bs_searched_database *self, bs_error *err)
{
    bs_pg *pg = bs_source_primary(self->source);

    return bs_selection_begin_unlocked(bs_source_selection(self->source), pg, false, READ_MS, err)
           && bs_pg_run(pg,
                        "SET LOCAL statement_timeout = {ms}; SET LOCAL lock_timeout = 100; "
                        "SET LOCAL jit = off",
                        BS_VALUES("ms", bs_number(READ_MS).text), err);
}

typedef struct {
    const bs_column *column;
    bs_member_list **lists; /* one for each column of the result */
    size_t count;
    size_t most;  /* the most distinct values to put in each list */
    bool in_step; /* skip a row whose first value is empty, to keep the lists in step */
    bool failed;
} result_lists;

static bool collect(bs_pg *pg, const result_lists *read, bs_error *err)
{
    while (bs_pg_finish(pg, bs_pg_timeout_ms(pg) + READ_MS, err)) {
        if (bs_pg_rows(pg) == 0)
            return true;
        for (size_t i = 0; i < read->count; i++) {
            const bs_bytes value = bs_pg_bytes(pg, 0, (int)i);

            if (value.size == 0 && read->in_step)
                break;
            if (value.size > 0 && read->lists[i]->count < read->most
                && !bs_member_list_add_new(read->lists[i], value, err))
                return false;
        }
    }
    return false;
}

/* Runs a query, fills the lists from it, and then rests. If PostgreSQL refuses the query, that only
 * sets `read->failed`. This fails if the connection does. */
static bool read_rows(result_lists *read, const char *template, bs_values values, bs_error *err)
{
    const bs_searched_database *self = read->column->database;
    bs_pg *pg = bs_source_primary(self->source);
    const int64_t began_ms = bs_clock_ms();

    if (!begin(self, err))
        return false;
    read->failed = !bs_pg_stream(pg, template, values, err) || !collect(pg, read, err);
    bs_pg_rollback(pg);
    if (read->failed && !bs_pg_is_idle(pg))
        return false;
    if (read->failed)
        bs_context_log(self->waiter->context, BS_INFO, "gave up a read of %s: %s",
                       read->column->table, err->cause);
    return bs_wait_sleep(self->waiter, bs_clock_ms() - began_ms, err);
}

/* Appends the column to a SELECT list. A long text is unlikely to be a member, so it is selected as
 * NULL. octet_length does not have to decompress the text to find that out. */
static void append_value(const bs_column *column, bs_spelling spelling, bs_buffer *values)
{
    const char *sql = column->sql[spelling];

    bs_buffer_printf(values, "%s", values->size > 0 ? ", " : "");
    if (column->sql[BS_LOWER_CASE])
        bs_buffer_printf(values, "CASE WHEN octet_length(%s::text) <= 2048 THEN %s::text END",
                         column->sql[BS_AS_IT_IS], sql);
    else
        bs_buffer_printf(values, "%s%s", sql, column->type.kind == BS_VALUE_BYTES ? "" : "::text");
}

static bool sample(result_lists *read, const bs_buffer *values, int pages, size_t rows,
                   bs_error *err)
{
    const bs_column *column = read->column;

    return bs_buffer_ok(values, err)
           && read_rows(read,
                        column->is_in_table ? bs_sql_adopt_sample
                                            : "SELECT {values} FROM {from} LIMIT {rows}",
                        BS_VALUES("values", values->data, "from", column->table, "pages",
                                  bs_number(pages).text, "rows", bs_number((int64_t)rows).text),
                        err);
}

bool bs_columns_sample(bs_column *columns, size_t count, bool *failed, bs_error *err)
{
    bs_member_list *lists[BS_MOST_COLUMNS * BS_COUNT(columns->sample)];
    result_lists read = {.column = columns, .lists = lists, .most = FIRST_MEMBERS};
    BS_SCOPED(bs_buffer) values = {0};

    for (bs_column *column = columns; column < columns + count; column++) {
        for (bs_spelling spelling = 0; spelling < BS_TRIMMED && column->sql[spelling]; spelling++) {
            append_value(column, spelling, &values);
            lists[read.count++] = &column->sample[spelling];
        }
    }

    const bool ok = sample(&read, &values, FIRST_PAGES, FIRST_ROWS, err);
    *failed = read.failed;
    return ok;
}

bool bs_column_sample(const bs_column *column, bs_spelling spelling, size_t rows,
                      bs_member_list *members, bs_member_list *hashes, bs_error *err)
{
    bs_member_list *lists[] = {members, hashes};
    result_lists read = {
        .column = column, .lists = lists, .count = 2, .most = rows, .in_step = true};
    BS_SCOPED(bs_buffer) values = {0};

    append_value(column, spelling, &values);
    bs_buffer_printf(&values, ", " HASH_OF("%s") "::text", column->sql[spelling]);
    return sample(&read, &values, SAMPLED_PAGES, rows, err);
}

bool bs_column_find_hashes(const bs_column *column, bs_spelling spelling, bs_member_list *hashes,
                           bs_member_list *found, bool *failed, bs_error *err)
{
    result_lists read = {.column = column, .lists = &found, .count = 1, .most = hashes->count};
    const bs_bytes *items = bs_member_list_items(hashes);
    BS_SCOPED(bs_buffer) list = {0};

    for (size_t i = 0; i < hashes->count; i++)
        bs_buffer_printf(&list, "%s%.*s", i > 0 ? "," : "{", (int)items[i].size, items[i].data);
    bs_buffer_printf(&list, "}");

    const bool ok =
        bs_buffer_ok(&list, err)
        && read_rows(
            &read,
            "SELECT DISTINCT hash::text FROM (SELECT " HASH_OF(
                "{member}") " FROM {from}) AS hashes (hash) WHERE hash = ANY ({'list'}::int8[])",
            BS_VALUES("member", column->sql[spelling], "from", column->table, "list", list.data),
            err);
    *failed = read.failed;
    return ok;
}

bool bs_column_read_odd_rows(const bs_column *column, bs_member_list members[BS_SPELLINGS],
                             bs_error *err)
{
    enum { KINDS = 3 };
    bs_member_list *lists[BS_SPELLINGS];
    result_lists read = {.column = column, .lists = lists, .count = BS_SPELLINGS, .most = SIZE_MAX};
    BS_SCOPED(bs_buffer) values = {0};

    for (bs_spelling spelling = 0; spelling < BS_SPELLINGS; spelling++) {
        append_value(column, spelling, &values);
        lists[spelling] = &members[spelling];
    }

    bool ok = bs_buffer_ok(&values, err);
    for (int kind = 0; ok && kind < KINDS; kind++)
        ok = read_rows(&read, bs_sql_adopt_odd_rows,
                       BS_VALUES("values", values.data, "kind", bs_number(kind).text, "as_is",
                                 column->sql[BS_AS_IT_IS], "trimmed", column->sql[BS_TRIMMED],
                                 "from", column->table, "rows", bs_number(EDGE_ROWS).text),
                       err);
    return ok;
}

bool bs_column_read_largest(const bs_column *column, bs_member_list *members, bs_error *err)
{
    result_lists read = {.column = column, .lists = &members, .count = 1, .most = EDGE_ROWS};

    return read_rows(&read,
                     "SELECT id::text FROM (SELECT {member} FROM {from}) AS ids (id) "
                     "WHERE id IS NOT NULL ORDER BY ids.id DESC LIMIT {rows}",
                     BS_VALUES("member", column->sql[BS_AS_IT_IS], "from", column->table, "rows",
                               bs_number(EDGE_ROWS).text),
                     err);
}

static double number_in(const bs_member_list *list)
{
    return strtod(bs_buffer_text(&list->bytes), NULL);
}

bool bs_column_count(const bs_column *column, bs_spelling spelling, double *count, bs_error *err)
{
    BS_SCOPED(bs_member_list) rows = {0}, members = {0}, distinct = {0};
    bs_member_list *lists[] = {&rows, &members, &distinct};
    result_lists read = {.column = column, .lists = lists, .count = 3, .most = 1};
    const bool ok = read_rows(&read, bs_sql_adopt_count,
                              BS_VALUES("member", column->sql[spelling], "from", column->table,
                                        "rows", bs_number(COUNTED_ROWS).text),
                              err);

    *count = number_in(&distinct);
    /* If only the first rows were counted, scale the count up to the table, but only if nearly all
     * were distinct. Values that repeat in these rows would repeat far more in the whole table. */
    if (number_in(&rows) == COUNTED_ROWS && column->rows > COUNTED_ROWS
        && *count >= 0.999 * number_in(&members))
        *count *= (double)column->rows / COUNTED_ROWS;
    return ok;
}

bool bs_column_find_captures(const bs_column *column, bool *may_install, bs_buffer *growing,
                             bs_error *err)
{
    bs_pg *pg = bs_source_primary(column->database->source);

    if (!bs_pg_run(pg, bs_sql_adopt_capture, BS_VALUES("from", column->table), err))
        return false;
    *may_install = bs_pg_bool(pg, 0, 0);
    bs_buffer_printf(growing, "%s", bs_pg_text(pg, 0, 1));
    return bs_buffer_ok(growing, err);
}

bool bs_column_find_deleted(const bs_column *column, bs_buffer *not_deleted, double *rows,
                            bs_error *err)
{
    bs_pg *pg = bs_source_primary(column->database->source);
    BS_SCOPED(bs_member_list) count = {0};
    bs_member_list *lists[] = {&count};
    result_lists read = {.column = column, .lists = lists, .count = 1, .most = 1};

    if (!bs_pg_run(pg, bs_sql_adopt_not_deleted, BS_VALUES("from", column->table), err))
        return false;
    if (bs_pg_rows(pg) == 0)
        return true;
    bs_buffer_clear(not_deleted);
    bs_buffer_printf(not_deleted, "%s", bs_pg_text(pg, 0, 0));

    const bool ok =
        bs_buffer_ok(not_deleted, err)
        && read_rows(&read, "SELECT count(*)::text FROM {from} WHERE NOT ({not_deleted})",
                     BS_VALUES("from", column->table, "not_deleted", not_deleted->data), err);
    *rows += number_in(&count);
    return ok;
}

bool bs_columns_are_shards(const bs_column *one, const bs_column *other)
{
    return one != other && strcmp(one->name, other->name) == 0
           && (*one->pattern ? strcmp(one->pattern, other->pattern)
                             : strcmp(one->table, other->table))
                  == 0;
}

void bs_column_free(bs_column *column)
{
    free(column->table);
    free(column->pattern);
    free(column->table_name);
    free(column->name);
    for (bs_spelling spelling = 0; spelling < BS_SPELLINGS; spelling++)
        free(column->sql[spelling]);
    for (size_t i = 0; i < BS_COUNT(column->sample); i++)
        bs_member_list_free(&column->sample[i]);
}
