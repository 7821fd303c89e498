#include "source/ranges.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "embedded/sql.h"
#include "source/wire.h"

/* A range grows or shrinks toward a result of this size: large enough that a query's fixed cost
 * vanishes, small enough to stay in the processor's cache at both ends. */
enum { TARGET_BYTES = 768 << 10, FIRST_PAGES = 4, MOST_PAGES = 1024 };

/* Past every page that a table can have. */
static const int64_t OPEN_END = UINT32_MAX;

typedef struct {
    int64_t first, end;
    bool joined; /* as separated text, not as an array */
    bool running;
} range;

typedef struct {
    const bs_selection *selection;
    int64_t pages, next_page, range_pages;
    bool joined;
    char null_mark[40];
    bs_decoder decoder;
} scan;

static bool request(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    job->joined = self->joined;
    job->running = true;
    return bs_pg_send(pg, job->joined ? bs_sql_range_joined : bs_sql_range_array,
                      BS_VALUES(BS_SELECTION_VALUES(self->selection), "first",
                                bs_number(job->first).text, "end", bs_number(job->end).text,
                                "null_mark", self->null_mark),
                      true, err);
}

static bool request_next(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    job->running = false;
    if (self->next_page == OPEN_END)
        return true;
    job->first = self->next_page;
    job->end =
        job->first + self->range_pages < self->pages ? job->first + self->range_pages : OPEN_END;
    self->next_page = job->end;
    return request(self, pg, job, err);
}

static void adapt(scan *self, const range *done, size_t bytes)
{
    int64_t pages = done->end - done->first;
    int64_t fitting = pages * TARGET_BYTES / (int64_t)(bytes + 1) + 1;

    self->range_pages = (int64_t)bs_min(bs_min((size_t)fitting, 4 * (size_t)pages), MOST_PAGES);
}

static bool receive(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    if (!bs_pg_finish(pg, BS_PG_NO_LIMIT, err))
        return false;

    const bs_bytes packed = bs_pg_bytes(pg, 0, 0);
    const bs_bytes count = bs_pg_bytes(pg, 0, 1);
    const bool joined = job->joined;
    if (count.size != 8)
        return bs_fail(err, BS_ERR_FAILED, "run again", "PostgreSQL did not count a range's rows");

    const uint64_t rows = bs_load_be(count.data, 8);
    if (joined && rows > 0 && !bs_decode_can_split(packed, rows)) {
        self->joined = false;
        return request(self, pg, job, err);
    }
    adapt(self, job, packed.size);
    /* Asking first keeps the server busy while we decode. */
    if (!request_next(self, pg, job, err))
        return false;
    if (rows == 0)
        return true;
    return joined ? bs_decode_joined(&self->decoder, packed, bs_text(self->null_mark), err)
                  : bs_decode_array(&self->decoder, packed, err);
}

static bool run_jobs(scan *self, bs_pg *const *pgs, size_t count, bs_error *err)
{
    range jobs[BS_MAX_JOBS] = {0};

    for (size_t i = 0; i < count; i++)
        if (!request_next(self, pgs[i], &jobs[i], err))
            return false;
    for (;;) {
        bs_pg *waiting[BS_MAX_JOBS];
        size_t running = 0;

        for (size_t i = 0; i < count; i++) {
            while (jobs[i].running && !PQisBusy(pgs[i]->connection))
                if (!receive(self, pgs[i], &jobs[i], err))
                    return false;
            if (jobs[i].running)
                waiting[running++] = pgs[i];
        }
        if (running == 0)
            return true;
        if (!bs_pg_poll(waiting, running, BS_TICK_MS, err))
            return false;
    }
}

bool bs_ranges_scan(const bs_selection *selection, bs_pg *const *pgs, size_t count, int64_t pages,
                    bs_member_sink sink, bs_tally *tally, bs_error *err)
{
    scan self = {
        .selection = selection,
        .pages = pages,
        .range_pages = FIRST_PAGES,
        .joined = selection->kind == BS_VALUE_TEXT,
        .decoder = {.sink = sink, .integers = selection->kind == BS_VALUE_INTEGER},
    };

    /* Drawn after the snapshot was taken, so no row in it can equal the mark by design. */
    (void)snprintf(self.null_mark, sizeof self.null_mark, "%016" PRIx64 "~%016" PRIx64, bs_random(),
                   bs_random());
    if (!run_jobs(&self, pgs, count, err))
        return false;
    tally->rows += self.decoder.rows;
    tally->nulls += self.decoder.nulls;
    return true;
}
