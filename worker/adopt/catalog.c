#include "adopt/catalog.h"

#include <stdlib.h>

#include "embedded/sql.h"

enum { MOST_TABLES = 2000 };
enum { TABLE, TABLE_NAME, PATTERN, NAME, TYPE, IS_TABLE, ROWS, DELETED, READABLE, SPELLINGS };

static bool copy(char **field, const char *text, bs_error *err)
{
    *field = strdup(text);
    if (!*field)
        bs_error_no_memory(err);
    return *field != NULL;
}

static bool add_column(bs_catalog *self, const bs_searched_database *database, size_t row,
                       bs_error *err)
{
    const bs_pg *pg = bs_source_primary(database->source);
    bs_column *column = &self->columns[self->count++];

    *column = (bs_column){.database = database};
    for (bs_spelling spelling = 0; spelling < BS_SPELLINGS; spelling++) {
        const char *sql = bs_pg_text(pg, row, SPELLINGS + (int)spelling);

        if (*sql && !copy(&column->sql[spelling], sql, err))
            return false;
    }
    column->type = bs_member_type_of((unsigned)bs_pg_int(pg, row, TYPE));
    column->is_in_table = bs_pg_bool(pg, row, IS_TABLE);
    column->rows = (uint64_t)bs_pg_int(pg, row, ROWS);
    column->deleted = (uint64_t)bs_pg_int(pg, row, DELETED);
    return copy(&column->table, bs_pg_text(pg, row, TABLE), err)
           && copy(&column->table_name, bs_pg_text(pg, row, TABLE_NAME), err)
           && copy(&column->pattern, bs_pg_text(pg, row, PATTERN), err)
           && copy(&column->name, bs_pg_text(pg, row, NAME), err);
}

/* Adds the columns of one table, which are the rows of the result from `*row` on, and moves `*row`
 * past them. */
static bool add_table(bs_catalog *self, const bs_searched_database *database, size_t *row,
                      bs_error *err)
{
    const bs_pg *pg = bs_source_primary(database->source);
    const char *table = bs_pg_text(pg, *row, TABLE);
    const size_t first = self->count;
    bool whole = true;

    for (; *row < bs_pg_rows(pg) && strcmp(bs_pg_text(pg, *row, TABLE), table) == 0; ++*row) {
        if (self->tables == MOST_TABLES || self->count - first == BS_MOST_COLUMNS
            || !bs_pg_bool(pg, *row, READABLE))
            whole = false;
        else if (!add_column(self, database, *row, err))
            return false;
    }
    self->tables += self->count > first;
    self->unread_tables += !whole;
    return true;
}

static bool list_columns(bs_catalog *self, const bs_searched_database *database,
                         const bs_selection *named, bs_error *err)
{
    const char *member = self->spec->member;
    bs_pg *pg = bs_source_primary(database->source);

    if (!bs_pg_run(pg, bs_sql_adopt_columns,
                   BS_VALUES("table", bs_buffer_text(&named->from), "member", member ? member : "",
                             "expression", member ? bs_buffer_text(&named->member) : "", "type",
                             bs_number(named->type.oid).text),
                   err))
        return false;

    bs_column *more = reallocarray(self->columns, self->count + bs_pg_rows(pg) + 1, sizeof *more);
    if (!more) {
        bs_error_no_memory(err);
        return false;
    }
    self->columns = more;
    for (size_t row = 0; row < bs_pg_rows(pg);)
        if (!add_table(self, database, &row, err))
            return false;
    return true;
}

/* Opens the table as a rebuild would, and tries the member if there is one. */
static bool list_named_columns(bs_catalog *self, const bs_searched_database *database,
                               const char *table, bs_error *err)
{
    const char *member = self->spec->member;
    const bs_source_spec spec = {.postgres = database->spec.postgres,
                                 .table = table,
                                 .member = member ? member : "",
                                 .captured = true};
    bs_source *named = bs_source_connect(&spec, BS_SOURCE_NO_REPLICA, self->waiter, err);
    const bool ok = named && (!member || bs_source_probe(named, err))
                    && list_columns(self, database, bs_source_selection(named), err);

    bs_source_close(named);
    return ok;
}

/* Appends the names of the tables that have a column which --member mentions, with a NUL after
 * each. */
static bool guess_tables(const bs_catalog *self, bs_pg *pg, bs_buffer *names, bs_error *err)
{
    if (!bs_pg_run(pg, bs_sql_adopt_tables, BS_VALUES("member", self->spec->member), err))
        return false;
    for (size_t row = 0; row < bs_pg_rows(pg) && row < MOST_TABLES; row++)
        bs_buffer_append(names, bs_pg_text(pg, row, 0), strlen(bs_pg_text(pg, row, 0)) + 1);
    return bs_buffer_ok(names, err);
}

static bool list_database(bs_catalog *self, const bs_searched_database *database, bs_error *err)
{
    const bs_source_spec *given = self->spec;
    const size_t before = self->count;
    bs_pg *pg = bs_source_primary(database->source);
    BS_SCOPED(bs_buffer) names = {0};
    bool ok = given->table ? bs_selection_list_tables(pg, given->table, &names, &(bool){0}, err)
                           : list_columns(self, database, &(bs_selection){0}, err);

    if (ok && !given->table && given->member && self->count == before)
        ok = guess_tables(self, pg, &names, err);
    /* A table that was only guessed may lack the expression's other columns. */
    for (size_t at = 0; ok && at < names.size; at += strlen(names.data + at) + 1)
        ok = list_named_columns(self, database, names.data + at, err)
             || (!given->table && err->kind != BS_ERR_CONNECTION && err->kind != BS_ERR_CANCELLED);
    return ok;
}

bool bs_catalog_open(bs_catalog *catalog, bs_error *err)
{
    const bs_source_spec *given = catalog->spec;
    size_t database_count = 1;

    for (const bs_source_spec *each = given->next; each; each = each->next)
        database_count++;
    catalog->databases = bs_alloc(database_count, sizeof *catalog->databases, err);
    if (!catalog->databases)
        return false;
    for (const bs_source_spec *each = given; each; each = each->next) {
        bs_searched_database *database = &catalog->databases[catalog->database_count];

        *database =
            (bs_searched_database){.spec = {each->postgres, .query = "SELECT 1", .captured = true},
                                   .waiter = catalog->waiter,
                                   .number = catalog->database_count++};
        database->source =
            bs_source_open(&database->spec, BS_SOURCE_NO_REPLICA, database->waiter, err);
        if (!database->source || !list_database(catalog, database, err))
            return false;
    }
    if (catalog->count == 0 && given->member && !given->table)
        return bs_fail(err, BS_ERR_FAILED, "check --member, or name its table with --table",
                       "no table that the role can read has the columns that --member needs");
    return catalog->count > 0
           || bs_fail(err, BS_ERR_FAILED, "check the database and the role's SELECT privilege",
                      "the role can read no text, integer or UUID column%s",
                      given->table ? " of that name or table" : "");
}

bool bs_catalog_sample(bs_catalog *catalog, bs_error *err)
{
    bs_context *context = catalog->waiter->context;
    bs_column *columns = catalog->columns;

    bs_context_enter(context, "sample");
    bs_context_expect(context, catalog->tables, "tables");
    for (size_t first = 0, end = 0; first < catalog->count; first = end) {
        bool failed;

        while (end < catalog->count && columns[end].database == columns[first].database
               && strcmp(columns[end].table, columns[first].table) == 0)
            end++;
        if (!bs_columns_sample(&columns[first], end - first, &failed, err))
            return false;
        catalog->tables -= failed;
        catalog->unread_tables += failed;
        context->phase.done++;
    }
    return true;
}

void bs_catalog_close(bs_catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        bs_column_free(&catalog->columns[i]);
    free(catalog->columns);
    for (size_t i = 0; i < catalog->database_count; i++)
        bs_source_close(catalog->databases[i].source);
    free(catalog->databases);
}
