#include "source/scan.h"

#include <stdio.h>

#include "base/clock.h"
#include "embedded/sql.h"
#include "postgres/wire.h"
#include "source/explain.h"
#include "source/lock_monitor.h"
#include "source/ranges.h"

enum {
    STALL_MS = 60000,
    /* A further connection takes longer to open than fewer pages take to read. */
    PAGES_PER_JOB = 256,
    /* In a full pool, a further connection gets no server until we are done. */
    JOIN_MS = 2000,
};

typedef struct {
    bs_scan *scan;
    bs_waiter *waiter;
    bs_lock_monitor locks;
    bs_pg *pgs[BS_MAX_JOBS];
    size_t jobs;
    int64_t started_ms;
    uint64_t rows;
} scanner;

static bool take_at_pace(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    scanner *self = context;
    const bs_member_sink *sink = &self->scan->sink;
    const uint64_t rate = self->scan->spec->scan_rate;

    self->rows += count;
    return sink->take(sink->context, members, count, err)
           && bs_wait_sleep(self->waiter,
                            self->started_ms + (int64_t)(self->rows * 1000 / rate) - bs_clock_ms(),
                            err);
}

static bs_member_sink paced_sink(scanner *self)
{
    const bs_member_sink paced = {.take = take_at_pace, .context = self};

    return self->scan->spec->scan_rate ? paced : self->scan->sink;
}

static bool begin(const scanner *self, bs_pg *pg, bool repeatable_read, bs_error *err)
{
    /* A throttled scan is idle by design. */
    return bs_selection_begin(self->scan->selection, pg, repeatable_read,
                              self->scan->spec->scan_rate ? 0 : STALL_MS, err);
}

/* The lock comes before the snapshot: to a snapshot older than a TRUNCATE, the reloaded table looks
 * empty. What LOCK TABLE cannot lock is read in READ COMMITTED, where the COPY takes a new snapshot
 * after the recheck has taken the locks. */
static bool begin_and_lock(const scanner *self, bs_pg *pg, bs_error *err)
{
    const bs_selection *selection = self->scan->selection;

    if (!begin(self, pg, selection->lockable, err))
        return false;
    return !selection->lockable
           || bs_pg_run_slow(pg, BS_PG_NO_LIMIT, "LOCK TABLE {from} IN ACCESS SHARE MODE",
                             BS_VALUES("from", selection->from.data), err);
}

/* A pooler may give each transaction another standby, so the goal is tested in the scan's own.
 * That test comes just after the snapshot, so it does not replace the caller's wait before it. */
static bool begin_caught_up(const scanner *self, bs_pg *pg, bs_error *err)
{
    bool met;

    while (begin_and_lock(self, pg, err) && bs_replay_goal_test(self->scan->goal, pg, &met, err)) {
        if (met)
            return true;
        bs_pg_rollback(pg);
        if (!bs_wait_sleep(self->waiter, BS_REPLAY_POLL_MS, err))
            return false;
    }
    return false;
}

static bool join(scanner *self, bs_pg *pg, const char *snapshot, bs_error *err)
{
    pg->timeout_ms = JOIN_MS;
    return begin(self, pg, true, err)
           && bs_pg_run(pg, bs_sql_join_snapshot,
                        BS_VALUES("from", self->scan->selection->from.data, "snapshot", snapshot),
                        err)
           && bs_pg_run(pg, bs_sql_replaced, NULL, err)
           && bs_lock_monitor_cover(&self->locks, pg, err);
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
        bs_pg *pg = bs_pg_connect_beside(self->pgs[0], self->waiter, &trouble);

        if (!pg || !join(self, pg, bs_pg_text(self->pgs[0], 0, 0), &trouble)) {
            bs_pg_close(pg);
            bs_context_log(self->waiter->context, BS_INFO, "scanning on %zu of %zu connections: %s",
                           self->jobs, wanted, trouble.cause);
            break;
        }
        self->pgs[self->jobs++] = pg;
    }
    return true;
}

static bool read_by_copy(scanner *self, bs_error *err)
{
    return bs_selection_copy(self->scan->selection, self->pgs[0], "true", paced_sink(self),
                             &self->scan->tally, err);
}

static bool read_table(scanner *self, bs_error *err)
{
    enum { SNAPSHOT, PAGES, ALL_HEAPS };
    const bs_selection *selection = self->scan->selection;
    bs_pg *pg = self->pgs[0];
    bs_query_plan plan;

    if (!bs_explain_query(pg, BS_VALUES(BS_SELECTION_VALUES(selection)), &plan, err)
        || !bs_pg_run(pg, bs_sql_table_pages, BS_VALUES("from", selection->from.data), err))
        return false;

    const int64_t pages = bs_pg_int(pg, 0, PAGES);
    bs_buffer_printf(self->scan->snapshot, "%s", bs_pg_text(pg, 0, SNAPSHOT));
    if (self->scan->spec->scan == BS_SCAN_SEQUENTIAL || !plan.row_by_row
        || !bs_pg_bool(pg, 0, ALL_HEAPS))
        return read_by_copy(self, err);

    const size_t jobs = bs_min(self->scan->spec->jobs, BS_MAX_JOBS);
    return add_jobs(self, bs_min(jobs, (size_t)pages / PAGES_PER_JOB), err)
           && bs_ranges_scan(selection, self->pgs, self->jobs, pages, paced_sink(self),
                             &self->scan->tally, err);
}

static bool check_not_replaced(bs_pg *pg, bs_error *err)
{
    if (!bs_pg_run_slow(pg, BS_PG_NO_LIMIT, "FETCH replaced", NULL, err))
        return false;
    return bs_pg_rows(pg) == 0
           || bs_fail(
               err, BS_ERR_FAILED, "run again when that change of the table is done",
               "%s was truncated or replaced during the scan, which may have missed its rows",
               bs_pg_text(pg, 0, 0));
}

static bool read_all(scanner *self, bs_error *err)
{
    const bs_selection *selection = self->scan->selection;
    bs_pg *pg = self->pgs[0];

    if (!begin_caught_up(self, pg, err) || !bs_selection_recheck(selection, pg, err)
        || !bs_pg_run(pg, bs_sql_replaced, NULL, err)
        || !bs_lock_monitor_cover(&self->locks, pg, err)
        || !(selection->lockable ? read_table(self, err) : read_by_copy(self, err)))
        return false;
    for (size_t i = 0; i < self->jobs; i++)
        if (!check_not_replaced(self->pgs[i], err))
            return false;
    return true;
}

static bool estimate(scanner *self, bs_error *err)
{
    const bs_selection *selection = self->scan->selection;
    bs_pg *pg = self->pgs[0];
    bs_query_plan plan;

    if (!begin(self, pg, false, err))
        return false;
    if (selection->analyzed && !self->scan->spec->where) {
        if (!bs_explain_query(pg, BS_VALUES(BS_SELECTION_VALUES(selection)), &plan, err))
            return false;
        self->scan->tally.rows = (uint64_t)plan.rows;
        return true;
    }
    if (!bs_lock_monitor_cover(&self->locks, pg, err)
        || !bs_pg_run_slow(pg, BS_PG_NO_LIMIT, bs_sql_count,
                           BS_VALUES(BS_SELECTION_VALUES(selection)), err))
        return false;
    self->scan->tally.rows = (uint64_t)bs_pg_int(pg, 0, 0);
    return true;
}

static bool sample(scanner *self, bs_error *err)
{
    bs_scan *scan = self->scan;
    char condition[48];

    (void)snprintf(condition, sizeof condition, "true LIMIT %s", bs_number(scan->limit).text);
    return begin(self, scan->pg, false, err) && bs_lock_monitor_cover(&self->locks, scan->pg, err)
           && bs_selection_copy(scan->selection, scan->pg, condition, scan->sink, &scan->tally,
                                err);
}

static bool run(bs_scan *scan, bool (*read)(scanner *, bs_error *), bs_error *err)
{
    scanner self = {
        .scan = scan,
        .waiter = scan->pg->waiter,
        .locks = {.beside = scan->pg, .waiter = scan->pg->waiter},
        .pgs = {scan->pg},
        .jobs = 1,
        .started_ms = bs_clock_ms(),
    };

    bs_buffer_clear(scan->snapshot);

    const bool ok = read(&self, err) && bs_buffer_ok(scan->snapshot, err);
    bs_pg_rollback(scan->pg);
    for (size_t i = 1; i < self.jobs; i++) {
        bs_pg_rollback(self.pgs[i]);
        bs_pg_close(self.pgs[i]);
    }
    bs_lock_monitor_end(&self.locks);
    return ok;
}

bool bs_scan_run(bs_scan *scan, bs_error *err)
{
    return run(scan, read_all, err);
}

bool bs_scan_estimate(bs_scan *scan, bs_error *err)
{
    return run(scan, estimate, err);
}

bool bs_scan_sample(bs_scan *scan, bs_error *err)
{
    return run(scan, sample, err);
}
