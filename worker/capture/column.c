/* Column capture: repeatedly reads the rows in which a growing column, a time or an id, is past an
 * earlier value. This file calls such a value a mark.
 *
 * These reads only shorten the time that a member is absent after the swap. The guarantee rests on
 * the closing read. A wide read covers every row from `overlap` before the capture began, and a
 * quick read covers only the last moments. */
#include <stdlib.h>

#include "base/clock.h"
#include "capture/capture.h"
#include "embedded/sql.h"
#include "source/explain.h"

/* Wide reads take at most one part in REST + 1 of the time. */
enum { QUICK_SPAN_MS = 100, REST = 4 };

typedef struct {
    const char *type;
    bool is_time;
    const char *high; /* a value that few rows exceed */
    const char *mark;
} column_kind;

#define LARGEST "(SELECT max({column}) FROM {from} WHERE {where})"
#define UTC_NOW "(pg_catalog.now() AT TIME ZONE 'UTC')"

static const column_kind KINDS[] = {
    {"timestamp with time zone", true, "9999-01-01", "pg_catalog.now()"},
    /* The zone that the application writes in is unknown, so the clock serves only to overrule a
     * value that is in the future in every zone. */
    {"timestamp without time zone", true, "9999-01-01",
     "CASE WHEN " LARGEST " > " UTC_NOW " + interval '15 hours' "
     "THEN " UTC_NOW " - interval '12 hours' ELSE " LARGEST " END"},
    {"bigint", false, "9223372036854775806", LARGEST},
    {"integer", false, "2147483646", LARGEST},
    {"smallint", false, "32766", LARGEST},
};

typedef struct {
    bool is_time;
    bs_buffer name;       /* quoted */
    bs_buffer mark_query; /* see column_mark.sql */
    /* Conditions on the column. */
    bs_buffer wide, quick, next_quick;
    int64_t next_wide_ms, next_mark_ms;
} column;

static bool find_kind(const bs_capture_spec *spec, const char *type, const column_kind **kind,
                      bs_error *err)
{
    for (size_t i = 0; i < BS_COUNT(KINDS); i++) {
        *kind = &KINDS[i];
        if (strcmp(type, KINDS[i].type) != 0)
            continue;
        if (KINDS[i].is_time ? spec->overlap_ids == 0 : spec->overlap_ms == 0)
            return true;
        return bs_fail(err, BS_ERR_CONFIG,
                       KINDS[i].is_time ? "give `overlap` as a duration, such as 5m"
                                        : "give `overlap` as a number of ids, such as 10000",
                       "capture column %s has type %s", spec->column, type);
    }
    return bs_fail(err, BS_ERR_CONFIG, "name a timestamp or an integer column that grows",
                   "capture column %s has type %s", spec->column, type);
}

static bool compose_mark_query(const bs_capture *capture, const column_kind *kind, bs_error *err)
{
    const bs_capture_spec *spec = capture->spec;
    const bs_selection *selection = bs_source_selection(capture->source);
    column *self = capture->rows;
    BS_SCOPED(bs_buffer) mark = {0}, overlap = {0};

    self->is_time = kind->is_time;
    bs_pg_fill(capture->pg, kind->mark,
               BS_VALUES(BS_SELECTION_VALUES(selection), "column", self->name.data), &mark);
    bs_buffer_printf(&overlap, kind->is_time ? "interval '%s milliseconds'" : "%s::bigint",
                     bs_number(kind->is_time ? spec->overlap_ms : spec->overlap_ids).text);
    bs_pg_fill(capture->pg, bs_sql_column_mark,
               BS_VALUES("mark", bs_buffer_text(&mark), "overlap", bs_buffer_text(&overlap)),
               &self->mark_query);
    self->mark_query.failed |= mark.failed || overlap.failed;
    return bs_buffer_ok(&self->mark_query, err);
}

static bool examine(const bs_capture *capture, bs_error *err)
{
    const bs_capture_spec *spec = capture->spec;
    const bs_selection *selection = bs_source_selection(capture->source);
    const column *self = capture->rows;
    const column_kind *kind;

    if (!bs_pg_run(capture->pg, bs_sql_column_type,
                   BS_VALUES("from", selection->from.data, "column", self->name.data), err)) {
        if (bs_pg_failed_with(capture->pg, "42703"))
            bs_error_remedy(err, "name in `capture` a column of the table, or one that the query "
                                 "selects");
        return false;
    }
    if (!find_kind(spec, bs_pg_text(capture->pg, 0, 0), &kind, err)
        || !compose_mark_query(capture, kind, err)
        || !bs_pg_run(capture->pg, bs_sql_column_explain,
                      BS_VALUES(BS_SELECTION_VALUES(selection), "column", self->name.data,
                                "example", kind->high),
                      err))
        return false;
    if (!bs_explain_mentions(capture->pg, "Index Cond", kind->high))
        bs_context_log(
            capture->waiter->context, BS_WARNING,
            "capture column %s has no index, so each catch-up reads the whole source and "
            "members stay missing for that long; create one",
            spec->column);
    return true;
}

static bool check(bs_capture *capture, bs_error *err)
{
    const bs_selection *selection = bs_source_selection(capture->source);
    const char *name = capture->spec->column;
    column *self = capture->rows = bs_alloc(1, sizeof *self, err);

    if (!self)
        return false;
    /* A query's first column goes by the member's alias. */
    if (selection->schema.size == 0 && strcmp(name, bs_buffer_text(&selection->name)) == 0)
        name = "bloomswap_member";
    bs_pg_fill(capture->pg, "{\"name\"}", BS_VALUES("name", name), &self->name);

    bool ok = bs_buffer_ok(&self->name, err)
              && bs_selection_begin(selection, capture->pg, false, 0, err) && examine(capture, err);
    bs_pg_rollback(capture->pg);
    return ok;
}

static bool set_condition(const bs_capture *capture, const char *template, const char *mark,
                          bs_buffer *condition, bs_error *err)
{
    const column *self = capture->rows;

    bs_buffer_clear(condition);
    bs_pg_fill(capture->pg, mark[0] ? template : "true",
               BS_VALUES("column", self->name.data, "mark", mark), condition);
    return bs_buffer_ok(condition, err);
}

/* Reads the column's current mark. Quick reads start from the mark before this one, so that they
 * overlap. */
static bool take_mark(bs_capture *capture, bs_error *err)
{
    column *self = capture->rows;
    const bs_buffer spare = self->quick;

    self->quick = self->next_quick;
    self->next_quick = spare;
    self->next_mark_ms = bs_clock_ms() + QUICK_SPAN_MS;
    return bs_pg_run_scan(capture->pg, "{query}", BS_VALUES("query", self->mark_query.data), err)
           && set_condition(capture, "{column} > {'mark'}", bs_pg_text(capture->pg, 0, 0),
                            &self->next_quick, err);
}

static bool open_transaction(const bs_capture *capture, bs_error *err)
{
    return bs_selection_begin(bs_source_selection(capture->source), capture->pg, false,
                              capture->spec->stall_ms, err);
}

static bool begin(bs_capture *capture, bs_error *err)
{
    column *self = capture->rows;
    bool ok = open_transaction(capture, err) && take_mark(capture, err);
    const char *floor = bs_pg_text(capture->pg, 0, 1);

    /* As a bare number, a floor below the range of the column's type is no error. */
    ok = ok
         && set_condition(capture, self->is_time ? "{column} >= {'mark'}" : "{column} >= {mark}",
                          floor, &self->wide, err);
    bs_pg_rollback(capture->pg);
    self->next_mark_ms = 0;

    /* A row that is being written now may be older than any overlap. The scan should see it. */
    return ok && bs_capture_await_writers(capture, NULL, err);
}

static bool read_rows(bs_capture *capture, bool wide, bs_error *err)
{
    column *self = capture->rows;
    const int64_t started_ms = bs_clock_ms();
    bool ok = open_transaction(capture, err)
              && (started_ms < self->next_mark_ms || take_mark(capture, err))
              && bs_selection_copy(
                  bs_source_selection(capture->source), capture->pg,
                  wide ? self->wide.data : self->quick.data,
                  (bs_member_sink){.take = capture->sink.add, .context = capture->sink.owner}, err);

    bs_pg_rollback(capture->pg);
    if (wide)
        self->next_wide_ms = bs_clock_ms() + REST * (bs_clock_ms() - started_ms);
    return ok;
}

static bool drain(bs_capture *capture, bool *behind, bs_error *err)
{
    const column *self = capture->rows;

    *behind = false;
    return read_rows(capture, bs_clock_ms() >= self->next_wide_ms, err);
}

static bool drain_to_now(bs_capture *capture, bs_error *err)
{
    return read_rows(capture, true, err);
}

static void end(bs_capture *capture)
{
    column *self = capture->rows;

    bs_buffer_free(&self->name);
    bs_buffer_free(&self->mark_query);
    bs_buffer_free(&self->wide);
    bs_buffer_free(&self->quick);
    bs_buffer_free(&self->next_quick);
    free(self);
}

const bs_row_capture bs_column_capture = {
    .needs_column = true,
    .check = check,
    .begin = begin,
    .drain = drain,
    .drain_to_now = drain_to_now,
    .end = end,
};
