#include "source/ranges.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "embedded/sql.h"

/* A statement reads a range, and sends a row for each slice of it. The pages in a slice are
 * adjusted toward SLICE_BYTES, which fits the processor's cache at both ends, and memory that the
 * server reuses. */
enum { SLICE_BYTES = 32 << 10, FIRST_STEP = 1, LONGEST_STEP = 64 };
enum { FEWEST_SLICES = 16, MOST_SLICES = 2048 };

/* A page can point to any amount of TOAST, so the server cuts each member at this width. That
 * bounds a slice in bytes, at both ends. A member that reaches the width is left to COPY. */
enum { CUT_WIDTH = 1000 };

static const char *const CUT_VALUES[] = {
    [BS_VALUE_TEXT] = "({value})::pg_catalog.varchar({width})::pg_catalog.text",
    [BS_VALUE_INTEGER] = "{value}",
    [BS_VALUE_BYTES] = "pg_catalog.substr({value}, 1, {width})",
};

typedef struct {
    int64_t next, end, step; /* in pages */
    size_t largest;          /* the bytes of its largest slice so far */
    bool unfit;              /* the slice at `next` has a member that a slice cannot carry */
    bool running;
} range;

typedef struct {
    const bs_selection *selection;
    size_t jobs;
    range ranges[BS_PG_MAX_POLLED];
    int64_t pages, next_page, step;
    bool joined; /* members come as joined text; else as arrays */
    bool unfit;  /* some range is unfit, so no further one is started */
    bs_buffer cut_value;
    char null_mark[40];
    bs_decoder decoder;
} scan;

/* A backend is idle between statements, so ranges are long. They are short only at the start, while
 * the step is a guess, and at the end, so that the jobs finish together. */
static int64_t next_range_pages(const scan *self)
{
    const size_t share = (size_t)(self->pages - self->next_page) / (2 * self->jobs);
    const size_t slices = bs_min((size_t)self->next_page, share) / (size_t)self->step;

    return (FEWEST_SLICES + (int64_t)bs_min(slices, MOST_SLICES)) * self->step;
}

static bool request_next(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    const int64_t end = self->next_page + (self->unfit ? 0 : next_range_pages(self));

    *job = (range){
        .next = self->next_page, .end = end < self->pages ? end : self->pages, .step = self->step};
    self->next_page = job->end;
    job->running = job->next < job->end;
    return !job->running
           || bs_pg_stream(pg, self->joined ? bs_sql_range_joined : bs_sql_range_array,
                           BS_VALUES(BS_SELECTION_VALUES(self->selection), "cut_value",
                                     self->cut_value.data, "null_mark", self->null_mark, "first",
                                     bs_number(job->next).text, "end", bs_number(job->end).text,
                                     "step", bs_number(job->step).text, "pages",
                                     bs_number(self->pages).text),
                           err);
}

static bool fail_out_of_order(bs_error *err)
{
    return bs_fail(err, BS_ERR_FAILED, "run again",
                   "PostgreSQL did not send the pages that were asked for");
}

static bool finish_range(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    job->running = false;
    if (job->unfit)
        return true;
    if (job->next < job->end)
        return fail_out_of_order(err);

    const size_t step = (size_t)job->step;
    const size_t fitting = step * SLICE_BYTES / (job->largest + 1) + 1;
    self->step = (int64_t)bs_min(bs_min(fitting, 8 * step), LONGEST_STEP);
    return request_next(self, pg, job, err);
}

static bool is_fit(const scan *self, bs_bytes members, uint64_t rows)
{
    if (self->joined)
        return rows == 0
               || (bs_decode_can_split(members, rows)
                   && bs_decode_joined_is_narrow(members, CUT_WIDTH));
    return self->decoder.integers || bs_decode_array_is_narrow(members, CUT_WIDTH);
}

static bool take_slice(scan *self, const bs_pg *pg, range *job, bs_error *err)
{
    const bs_bytes page = bs_pg_bytes(pg, 0, 0);
    const bs_bytes members = bs_pg_bytes(pg, 0, 1);
    const bs_bytes count = self->joined ? bs_pg_bytes(pg, 0, 2) : page;

    if (page.size != 8 || count.size != 8 || bs_load_be(page.data, 8) != (uint64_t)job->next)
        return fail_out_of_order(err);

    const uint64_t rows = bs_load_be(count.data, 8);
    if (!is_fit(self, members, rows)) {
        job->unfit = self->unfit = true;
        return true;
    }
    job->next += job->step;
    if (members.size > job->largest)
        job->largest = members.size;
    if (!self->joined)
        return bs_decode_array(&self->decoder, members, err);
    return rows == 0 || bs_decode_joined(&self->decoder, members, bs_text(self->null_mark), err);
}

static bool receive(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    if (!bs_pg_finish(pg, BS_PG_NO_LIMIT, err))
        return false;
    if (bs_pg_rows(pg) == 0)
        return finish_range(self, pg, job, err);
    return job->unfit || take_slice(self, pg, job, err);
}

static bool run_jobs(scan *self, bs_pg *const *pgs, bs_error *err)
{
    range *jobs = self->ranges;

    for (size_t i = 0; i < self->jobs; i++)
        if (!request_next(self, pgs[i], &jobs[i], err))
            return false;
    for (;;) {
        bs_pg *waiting[BS_PG_MAX_POLLED];
        size_t running = 0;

        for (size_t i = 0; i < self->jobs; i++) {
            while (jobs[i].running && !bs_pg_is_busy(pgs[i]))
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

/* As in slice.sql, the table's last range is left open. */
static bool copy_pages(const scan *self, bs_pg *pg, int64_t first, int64_t end, bs_error *err)
{
    char condition[96];

    (void)snprintf(condition, sizeof condition,
                   "ctid >= '(%" PRId64 ",0)' AND ctid < '(%" PRId64 ",0)'", first,
                   end < self->pages ? end : UINT32_MAX);
    return first >= end
           || bs_selection_copy(self->selection, pg, condition, self->decoder.sink, err);
}

static bool copy_the_rest(const scan *self, bs_pg *pg, bs_error *err)
{
    for (const range *job = self->ranges; job < self->ranges + self->jobs; job++)
        if (!copy_pages(self, pg, job->next, job->end, err))
            return false;
    return copy_pages(self, pg, self->next_page, self->pages, err);
}

bool bs_ranges_scan(const bs_selection *selection, bs_pg *const *pgs, size_t count, int64_t pages,
                    bs_member_sink sink, bs_error *err)
{
    scan self = {
        .selection = selection,
        .jobs = count,
        .pages = pages > 0 ? pages : 1,
        .step = FIRST_STEP,
        .joined = selection->type.kind == BS_VALUE_TEXT,
        .decoder = BS_SELECTION_DECODER(selection, sink),
    };

    /* Drawn after the snapshot was taken, so no row in it can equal the mark by design. */
    (void)snprintf(self.null_mark, sizeof self.null_mark, "%016" PRIx64 "~%016" PRIx64, bs_random(),
                   bs_random());
    bs_pg_fill(pgs[0], CUT_VALUES[selection->type.kind],
               BS_VALUES("value", selection->type.value, "width", bs_number(CUT_WIDTH).text),
               &self.cut_value);

    const bool ok = bs_buffer_ok(&self.cut_value, err) && run_jobs(&self, pgs, err)
                    && copy_the_rest(&self, pgs[0], err);
    if (sink.nulls)
        *sink.nulls += self.decoder.nulls;
    bs_buffer_free(&self.cut_value);
    return ok;
}
