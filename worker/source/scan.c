/* Reads each table of a source as of one moment, by the fastest way that is correct for it. */
#include <stdio.h>

#include "base/clock.h"
#include "embedded/sql.h"
#include "source/explain.h"
#include "source/lock_monitor.h"
#include "source/ranges.h"
#include "source/source.h"
#include "source/source_internal.h"

enum {
    STALL_MS = 60000,
    /* A further connection takes longer to open than fewer pages take to read. */
    PAGES_PER_JOB = 256,
    /* Each slice of pages visits every partition, and each job locks them all. */
    MOST_PARTITIONS = 32,
    /* In a full pool, a further connection gets no server until we are done. */
    JOIN_MS = 2000,
};

typedef struct {
    const bs_source *source;
    const bs_source_table *table;
    bs_lock_monitor locks;
    bs_pg *pgs[BS_PG_MAX_POLLED]; /* the first is the database's own */
    size_t jobs;
    bs_member_sink sink;
    bs_buffer *snapshot; /* or NULL */
    int64_t started_ms;
    uint64_t rows; /* that the throttle has let through */
} scanner;

static scanner new_scanner(const bs_source_table *table, bs_member_sink sink)
{
    bs_pg *pg = bs_scanned_server(table->database);

    return (scanner){.source = table->source,
                     .table = table,
                     .locks = {.beside = pg, .waiter = table->source->waiter},
                     .pgs = {pg},
                     .jobs = 1,
                     .sink = sink,
                     .started_ms = bs_clock_ms()};
}

static void scanner_free(scanner *self)
{
    bs_pg_rollback(self->pgs[0]);
    for (size_t i = 1; i < self->jobs; i++) {
        bs_pg_rollback(self->pgs[i]);
        bs_pg_close(self->pgs[i]);
    }
    bs_lock_monitor_end(&self->locks);
}

static bool take_throttled(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    scanner *self = context;

    if (!self->sink.take(self->sink.context, members, count, err))
        return false;
    self->rows += count;

    const int64_t due_ms =
        self->started_ms + (int64_t)(self->rows * 1000 / self->source->spec->scan_rate);
    return bs_wait_sleep(self->source->waiter, due_ms - bs_clock_ms(), err);
}

static bs_member_sink throttled_sink(scanner *self)
{
    const bs_member_sink throttled = {
        .take = take_throttled, .context = self, .nulls = self->sink.nulls};

    return self->source->spec->scan_rate ? throttled : self->sink;
}

/* A throttled scan is idle by design. */
static int64_t stall_ms(const scanner *self)
{
    return self->source->spec->scan_rate ? 0 : STALL_MS;
}

static bool begin(const scanner *self, bs_pg *pg, bool repeatable_read, bs_error *err)
{
    return bs_selection_begin(&self->table->selection, pg, repeatable_read, stall_ms(self), err);
}

/* A pooler may give each transaction another standby, so the target is tested in the scan's own.
 * That test comes just after the snapshot, so it does not replace the caller's wait before it. */
static bool begin_caught_up(const scanner *self, bs_pg *pg, bs_error *err)
{
    bool met;

    while (begin(self, pg, self->table->selection.lockable, err)
           && bs_replay_target_test(&self->table->database->target, pg, &met, err)) {
        if (met)
            return true;
        bs_pg_rollback(pg);
        if (!bs_wait_sleep(self->source->waiter, BS_REPLAY_POLL_MS, err))
            return false;
    }
    return false;
}

static bool join(scanner *self, bs_pg *pg, const char *snapshot, bs_error *err)
{
    bs_pg_set_timeout_ms(pg, JOIN_MS);
    return bs_selection_begin_unlocked(&self->table->selection, pg, true, stall_ms(self), err)
           && bs_pg_run(pg, bs_sql_join_snapshot,
                        BS_VALUES("from", self->table->selection.from.data, "snapshot", snapshot),
                        err)
           && bs_pg_run(pg, bs_sql_replaced, NULL, err)
           && bs_lock_monitor_add(&self->locks, pg, err);
}

/* Opens what further connections it can: fewer only make the scan slower. */
static bool add_jobs(scanner *self, size_t wanted, bs_error *err)
{
    bs_error trouble;

    if (self->jobs >= wanted)
        return true;
    if (!bs_pg_run(self->pgs[0], "SELECT pg_catalog.pg_export_snapshot()", NULL, err))
        return false;
    while (self->jobs < wanted) {
        bs_pg *pg = bs_pg_connect_beside(self->pgs[0], self->source->waiter, &trouble);

        if (!pg || !join(self, pg, bs_pg_text(self->pgs[0], 0, 0), &trouble)) {
            bs_pg_close(pg);
            bs_context_log(self->source->waiter->context, BS_INFO,
                           "scanning on %zu of %zu connections: %s", self->jobs, wanted,
                           trouble.cause);
            break;
        }
        self->pgs[self->jobs++] = pg;
    }
    return true;
}

/* Reads all of a table, by pages if that is allowed and correct, and otherwise by COPY. Also
 * records the snapshot. */
static bool read_table(scanner *self, bs_member_sink sink, bs_error *err)
{
    enum { SNAPSHOT, PAGES, USES_RING, ALL_HEAPS, PARTITIONS, CHILDLESS };
    const bs_source *source = self->source;
    const bs_selection *selection = &self->table->selection;
    const bs_values values = BS_VALUES(BS_SELECTION_VALUES(selection));
    const bs_scan_method method = source->spec->scan;
    bs_pg *pg = self->pgs[0];
    bs_query_plan plan;

    if (!bs_explain_query(pg, values, &plan, err)
        || !bs_pg_run(pg, bs_sql_table_pages, values, err))
        return false;
    if (self->snapshot)
        bs_buffer_printf(self->snapshot, "%s", bs_pg_text(pg, 0, SNAPSHOT));

    const int64_t pages = bs_pg_int(pg, 0, PAGES);
    const bool wants_pages =
        method == BS_SCAN_PAGES || (method == BS_SCAN_AUTO && !bs_pg_bool(pg, 0, USES_RING));
    const bool by_column =
        selection->whole_column && selection->type.sent_as_is && bs_pg_bool(pg, 0, CHILDLESS);

    if (!wants_pages || !plan.row_by_row || !bs_pg_bool(pg, 0, ALL_HEAPS)
        || bs_pg_int(pg, 0, PARTITIONS) > MOST_PARTITIONS)
        return bs_selection_copy(selection, pg, by_column ? NULL : "true", sink, err);
    return add_jobs(self, bs_min(source->jobs, (size_t)pages / PAGES_PER_JOB), err)
           && bs_ranges_scan(selection, self->pgs, self->jobs, pages, sink, err);
}

static bool read_rows(scanner *self, const char *condition, bs_error *err)
{
    const bs_selection *selection = &self->table->selection;
    const bs_member_sink sink = throttled_sink(self);

    if (!condition && selection->lockable)
        return read_table(self, sink, err);
    return bs_selection_copy(selection, self->pgs[0], condition ? condition : "true", sink, err);
}

static bool check_not_replaced(const scanner *self, bs_error *err)
{
    for (size_t i = 0; i < self->jobs; i++) {
        bs_pg *pg = self->pgs[i];

        if (!bs_pg_run_slow(pg, BS_PG_NO_LIMIT, "FETCH replaced", NULL, err))
            return false;
        if (bs_pg_rows(pg) > 0)
            return bs_fail(
                err, BS_ERR_FAILED, "run again when that change of the table is done",
                "%s was truncated or replaced during the scan, which may have missed its rows",
                bs_pg_text(pg, 0, 0));
    }
    return true;
}

bool bs_table_scan(bs_source_table *table, const char *condition, bs_buffer *snapshot,
                   bs_member_sink sink, bs_error *err)
{
    if (!bs_table_await_standby(table, NULL, err))
        return false;

    BS_SCOPED(scanner) self = new_scanner(table, sink);
    bs_pg *pg = self.pgs[0];

    self.snapshot = snapshot;
    return begin_caught_up(&self, pg, err) && bs_pg_run(pg, bs_sql_replaced, NULL, err)
           && bs_lock_monitor_add(&self.locks, pg, err) && read_rows(&self, condition, err)
           && check_not_replaced(&self, err);
}

static bool scan_whole(bs_source_table *table, void *context, bs_error *err)
{
    const bs_member_sink *sink = context;
    const uint64_t before = sink->taken ? *sink->taken : 0;

    bs_buffer_clear(&table->snapshot);
    if (!bs_table_scan(table, NULL, &table->snapshot, *sink, err))
        return false;
    table->rows = sink->taken ? *sink->taken - before : 0;
    return bs_buffer_ok(&table->snapshot, err);
}

bool bs_source_scan(bs_source *source, bs_member_sink sink, bs_error *err)
{
    return bs_source_add_new_tables(source, err)
           && bs_source_await_publishers(source, NULL, NULL, err)
           && bs_source_for_each(source, scan_whole, &sink, err);
}

static bool count_rows(scanner *self, uint64_t *rows, bs_error *err)
{
    const bs_selection *selection = &self->table->selection;
    const bs_values values = BS_VALUES(BS_SELECTION_VALUES(selection));
    bs_pg *pg = self->pgs[0];
    bs_query_plan plan = {0};

    /* For a table, the plan's settings keep a count out of shared_buffers too. */
    if (selection->is_table && !bs_explain_query(pg, values, &plan, err))
        return false;
    if (selection->analyzed && !self->table->spec->where) {
        *rows += (uint64_t)plan.rows;
        return true;
    }
    if (!bs_lock_monitor_add(&self->locks, pg, err)
        || !bs_pg_run_scan(pg, bs_sql_count, values, err))
        return false;
    *rows += (uint64_t)bs_pg_int(pg, 0, 0);
    return true;
}

static bool add_estimate(bs_source_table *table, void *rows, bs_error *err)
{
    BS_SCOPED(scanner) self = new_scanner(table, (bs_member_sink){0});

    return begin(&self, self.pgs[0], false, err) && count_rows(&self, rows, err);
}

bool bs_source_estimate(bs_source *source, uint64_t *rows, bs_error *err)
{
    *rows = 0;
    return bs_source_for_each(source, add_estimate, rows, err);
}

typedef struct {
    char condition[48];
    bs_member_sink sink;
} sampling;

static bool sample(bs_source_table *table, void *context, bs_error *err)
{
    const sampling *how = context;
    BS_SCOPED(scanner) self = new_scanner(table, how->sink);
    bs_pg *pg = self.pgs[0];

    return begin(&self, pg, false, err) && bs_lock_monitor_add(&self.locks, pg, err)
           && bs_selection_copy(&table->selection, pg, how->condition, how->sink, err);
}

bool bs_source_sample(bs_source *source, int64_t limit, bs_member_sink sink, bs_error *err)
{
    sampling how = {.sink = sink};
    int64_t tables = 1;

    for (const bs_source_table *each = source->tables->next; each; each = each->next)
        tables++;
    (void)snprintf(how.condition, sizeof how.condition, "true LIMIT %s",
                   bs_number((limit + tables - 1) / tables).text);
    return bs_source_for_each(source, sample, &how, err);
}
