#include "source/ranges.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "embedded/sql.h"
#include "source/wire.h"

/* A statement reads a range, and sends a row for each slice of it. Slices grow or shrink toward a
 * size that stays in the processor's cache at both ends, and in memory that the server reuses. A
 * range has enough of them that planning it costs next to nothing. */
enum { SLICE_BYTES = 32 << 10, FIRST_STEP = 1, LONGEST_STEP = 128, SLICES = 128 };

typedef enum { AS_ARRAY, AS_JOINED_TEXT, AS_INTEGERS } packing;

static const char *const AGGREGATES[] = {
    [AS_ARRAY] = "array_agg({value})",
    /* Twice as fast as an array. The count of rows shows whether a member holds the separator. */
    [AS_JOINED_TEXT] = "string_agg(coalesce({value}, '{null_mark}'), chr(1))",
    [AS_INTEGERS] = "string_agg(pg_catalog.int8send({value}), NULL)",
};

typedef struct {
    int64_t next, end, step; /* in pages */
    packing packing;
    size_t largest; /* the bytes of its largest slice so far */
    bool spoiled;   /* the slice at `next` cannot be split, so the rest must be read again */
    bool running;
} range;

typedef struct {
    const bs_selection *selection;
    int64_t pages, next_page, step;
    packing packing;
    char null_mark[40];
    bs_decoder decoder;
} scan;

static bool request(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    bs_buffer packed = {0};

    job->packing = self->packing;
    job->spoiled = false;
    job->running = true;
    bs_pg_fill(pg, AGGREGATES[job->packing],
               BS_VALUES("value", self->selection->value, "null_mark", self->null_mark), &packed);

    const bool ok =
        bs_buffer_ok(&packed, err)
        && bs_pg_stream(pg, bs_sql_range,
                        BS_VALUES(BS_SELECTION_VALUES(self->selection), "packed", packed.data,
                                  "first", bs_number(job->next).text, "end",
                                  bs_number(job->end).text, "step", bs_number(job->step).text,
                                  "pages", bs_number(self->pages).text),
                        err);
    bs_buffer_free(&packed);
    return ok;
}

static bool request_next(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    const int64_t end = self->next_page + SLICES * self->step;

    *job = (range){
        .next = self->next_page, .end = end < self->pages ? end : self->pages, .step = self->step};
    self->next_page = job->end;
    return job->next == job->end || request(self, pg, job, err);
}

static bool is_out_of_order(bs_error *err)
{
    return bs_fail(err, BS_ERR_FAILED, "run again",
                   "PostgreSQL did not send the pages that were asked for");
}

static bool finish_range(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    if (job->spoiled)
        return request(self, pg, job, err);
    if (job->next < job->end)
        return is_out_of_order(err);

    const size_t step = (size_t)job->step;
    const size_t fitting = step * SLICE_BYTES / (job->largest + 1) + 1;
    self->step = (int64_t)bs_min(bs_min(fitting, 8 * step), LONGEST_STEP);
    return request_next(self, pg, job, err);
}

static bool decode(scan *self, packing how, bs_bytes packed, uint64_t rows, bs_error *err)
{
    switch (how) {
    case AS_JOINED_TEXT:
        return bs_decode_joined(&self->decoder, packed, bs_text(self->null_mark), err);
    case AS_INTEGERS:
        return bs_decode_integers(&self->decoder, packed, rows, err);
    default:
        return bs_decode_array(&self->decoder, packed, err);
    }
}

static bool take_slice(scan *self, const bs_pg *pg, range *job, bs_error *err)
{
    const bs_bytes page = bs_pg_bytes(pg, 0, 0);
    const bs_bytes packed = bs_pg_bytes(pg, 0, 1);
    const bs_bytes count = bs_pg_bytes(pg, 0, 2);

    if (page.size != 8 || count.size != 8 || bs_load_be(page.data, 8) != (uint64_t)job->next)
        return is_out_of_order(err);

    const uint64_t rows = bs_load_be(count.data, 8);
    if (job->packing == AS_JOINED_TEXT && rows > 0 && !bs_decode_can_split(packed, rows)) {
        self->packing = AS_ARRAY;
        job->spoiled = true;
        return true;
    }
    job->next += job->step;
    if (packed.size > job->largest)
        job->largest = packed.size;
    return rows == 0 || decode(self, job->packing, packed, rows, err);
}

static bool receive(scan *self, bs_pg *pg, range *job, bs_error *err)
{
    if (!bs_pg_finish(pg, BS_PG_NO_LIMIT, err))
        return false;
    if (bs_pg_rows(pg) == 0)
        return finish_range(self, pg, job, err);
    return job->spoiled || take_slice(self, pg, job, err);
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
    static const packing FASTEST[] = {[BS_VALUE_TEXT] = AS_JOINED_TEXT,
                                      [BS_VALUE_INTEGER] = AS_INTEGERS,
                                      [BS_VALUE_BYTES] = AS_ARRAY};
    scan self = {
        .selection = selection,
        .pages = pages > 0 ? pages : 1,
        .step = FIRST_STEP,
        .packing = FASTEST[selection->kind],
        .decoder = {.sink = sink},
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
