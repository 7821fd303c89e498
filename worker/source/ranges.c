#include "source/ranges.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "embedded/sql.h"

/* A statement reads a range, and sends a row for each slice of it. Slices grow or shrink toward a
 * size that stays in the processor's cache at both ends, and in memory that the server reuses. */
enum { SLICE_BYTES = 32 << 10, FIRST_STEP = 1, LONGEST_STEP = 128 };
enum { FEWEST_SLICES = 16, MOST_SLICES = 2048 };

typedef struct {
    int64_t next, end, step; /* in pages */
    bool joined;
    size_t largest;   /* the bytes of its largest slice so far */
    bool must_reread; /* the slice at `next` cannot be split, so the rest must be read again */
    bool running;
} range;

typedef struct {
    const bs_selection *selection;
    size_t jobs;
    int64_t pages, next_page, step;
    bool joined; /* members come as joined text, until one holds the separator; else as arrays */
    char null_mark[40];
    bs_decoder decoder;
} scan;

static bool request(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    job->joined = self->joined;
    job->must_reread = false;
    job->running = true;
    return bs_pg_stream(pg, job->joined ? bs_sql_range_joined : bs_sql_range_array,
                        BS_VALUES(BS_SELECTION_VALUES(self->selection), "null_mark",
                                  self->null_mark, "first", bs_number(job->next).text, "end",
                                  bs_number(job->end).text, "step", bs_number(job->step).text,
                                  "pages", bs_number(self->pages).text),
                        err);
}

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
    const int64_t end = self->next_page + next_range_pages(self);

    *job = (range){
        .next = self->next_page, .end = end < self->pages ? end : self->pages, .step = self->step};
    self->next_page = job->end;
    return job->next == job->end || request(self, pg, job, err);
}

static bool fail_out_of_order(bs_error *err)
{
    return bs_fail(err, BS_ERR_FAILED, "run again",
                   "PostgreSQL did not send the pages that were asked for");
}

static bool finish_range(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    if (job->must_reread)
        return request(self, pg, job, err);
    if (job->next < job->end)
        return fail_out_of_order(err);

    const size_t step = (size_t)job->step;
    const size_t fitting = step * SLICE_BYTES / (job->largest + 1) + 1;
    self->step = (int64_t)bs_min(bs_min(fitting, 8 * step), LONGEST_STEP);
    return request_next(self, pg, job, err);
}

static void advance(range *job, bs_bytes slice)
{
    job->next += job->step;
    if (slice.size > job->largest)
        job->largest = slice.size;
}

static bool take_joined(scan *self, range *job, bs_bytes text, bs_bytes count, bs_error *err)
{
    if (count.size != 8)
        return fail_out_of_order(err);

    const uint64_t rows = bs_load_be(count.data, 8);
    if (rows > 0 && !bs_decode_can_split(text, rows)) {
        self->joined = false;
        job->must_reread = true;
        return true;
    }
    advance(job, text);
    return rows == 0 || bs_decode_joined(&self->decoder, text, bs_text(self->null_mark), err);
}

static bool take_slice(scan *self, const bs_pg *pg, range *job, bs_error *err)
{
    const bs_bytes page = bs_pg_bytes(pg, 0, 0);
    const bs_bytes members = bs_pg_bytes(pg, 0, 1);

    if (page.size != 8 || bs_load_be(page.data, 8) != (uint64_t)job->next)
        return fail_out_of_order(err);
    if (job->joined)
        return take_joined(self, job, members, bs_pg_bytes(pg, 0, 2), err);
    advance(job, members);
    return bs_decode_array(&self->decoder, members, err);
}

static bool receive(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    if (!bs_pg_finish(pg, BS_PG_NO_LIMIT, err))
        return false;
    if (bs_pg_rows(pg) == 0)
        return finish_range(self, pg, job, err);
    return job->must_reread || take_slice(self, pg, job, err);
}

static bool run_jobs(scan *self, bs_pg *const *pgs, bs_error *err)
{
    range jobs[BS_PG_MAX_POLLED] = {0};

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
    if (!run_jobs(&self, pgs, err))
        return false;
    if (sink.nulls)
        *sink.nulls += self.decoder.nulls;
    return true;
}
