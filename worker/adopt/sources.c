#include "adopt/sources.h"

#include "adopt/yaml_writer.h"
#include "runtime/label.h"

const char *bs_part_member(const bs_part *part)
{
    static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const bs_column *column = part->column;
    /* A name that needs quotes for more than its case could be read as SQL without them. */
    const bool is_plain =
        column->sql[BS_AS_IT_IS][0] != '"' || !column->name[strspn(column->name, WORD)];

    return part->spelling == BS_AS_IT_IS && is_plain ? column->name : column->sql[part->spelling];
}

void bs_write_url_variable(bs_buffer *out, const char *first, size_t number)
{
    bs_buffer_printf(out, number == 0 ? "%s" : "%s_%zu", first, number + 1);
}

/* Whether a pattern can stand for the column's table: it has numbered shards, and every shard that
 * has rows is a part of the match. */
static bool is_of_pattern(const bs_match *match, const bs_catalog *catalog, const bs_column *column)
{
    bool has_shards = false;

    for (const bs_column *each = catalog->columns; each < catalog->columns + catalog->count;
         each++) {
        if (!*column->pattern || !bs_columns_are_shards(each, column))
            continue;
        if (each->sample->count > 0 && !bs_match_has(match, each))
            return false;
        has_shards = true;
    }
    return has_shards;
}

typedef struct {
    const bs_match *match;
    const bs_catalog *catalog;
    const char *variable;
} writer;

/* Whether one item of `sources` covers both columns. */
static bool share_an_entry(const writer *self, const bs_column *one, const bs_column *other)
{
    return one == other
           || (one->database == other->database && bs_columns_are_shards(one, other)
               && is_of_pattern(self->match, self->catalog, one));
}

static bool write_where(const writer *self, const bs_column *column, bs_buffer *out, bs_error *err)
{
    const bs_match *match = self->match;
    BS_SCOPED(bs_buffer) not_deleted = {0};
    double rows = 0;
    bool ok = true;

    for (const bs_part *part = match->parts; ok && part < match->parts + match->count; part++)
        if (share_an_entry(self, column, part->column))
            ok = bs_column_find_deleted(part->column, &not_deleted, &rows, err);
    if (rows > 0) {
        bs_yaml_write_comment(out,
                              "%s rows are marked as deleted. If the application treats them as "
                              "gone, this line drops them from the filter:",
                              bs_label_count((uint64_t)rows).text);
        bs_yaml_write_comment(out, "where: %s", bs_buffer_text(&not_deleted));
    }
    return ok;
}

/* Writes one source, indented as the settings of a filter. The caller may turn it into an item of
 * `sources`. */
static bool write_entry(const writer *self, bs_part part, bs_buffer *out, bs_error *err)
{
    const bs_match *match = self->match;
    const bs_column *column = part.column;

    /* Another shard may have the rows that show the spelling. */
    for (const bs_part *each = match->parts; each < match->parts + match->count; each++) {
        if (bs_columns_are_shards(each->column, column) && column->sql[each->spelling]) {
            part.spelling |= each->spelling;
            part.case_is_unknown &= each->case_is_unknown;
        }
    }
    if (self->catalog->database_count > 1) {
        bs_buffer_printf(out, "    postgres: ${");
        bs_write_url_variable(out, self->variable, column->database->number);
        bs_buffer_printf(out, "}\n");
    }
    bs_yaml_write_text(out, "table",
                       is_of_pattern(match, self->catalog, column) ? column->pattern
                                                                   : column->table);
    if (part.case_is_unknown && !(part.spelling & BS_LOWER_CASE))
        bs_yaml_write_comment(out,
                              "No row shows whether the application lower-cases it. If it "
                              "does, write %s.",
                              column->sql[part.spelling | BS_LOWER_CASE]);
    bs_yaml_write_text(out, "member", bs_part_member(&part));
    return write_where(self, column, out, err);
}

static bool begins_an_entry(const writer *self, size_t index)
{
    const bs_part *parts = self->match->parts;

    for (size_t i = 0; i < index; i++)
        if (share_an_entry(self, parts[i].column, parts[index].column))
            return false;
    return true;
}

bool bs_write_sources(bs_buffer *out, const bs_match *match, const bs_catalog *catalog,
                      const char *variable, bool *one_table, bs_error *err)
{
    const writer self = {match, catalog, variable};
    BS_SCOPED(bs_buffer) entry = {0}, list = {0};
    size_t entries = 0;
    bool ok = true;

    for (size_t i = 0; ok && i < match->count; i++) {
        if (!begins_an_entry(&self, i))
            continue;
        bs_buffer_clear(&entry);
        ok = write_entry(&self, match->parts[i], &entry, err) && bs_buffer_ok(&entry, err);
        bs_yaml_write_item(&list, bs_buffer_text(&entry));
        entries++;
    }
    bs_buffer_printf(out, entries > 1 ? "    sources:\n%s" : "%s",
                     bs_buffer_text(entries > 1 ? &list : &entry));
    *one_table = entries == 1 && !is_of_pattern(match, catalog, match->parts->column);
    return ok && bs_buffer_ok(&list, err);
}
