#include "capture/writers.h"

#include "base/clock.h"
#include "embedded/sql.h"

enum { IDS, EXAMPLE };

/* Narrows `ids`, comma-separated or "" for all, to the writers still open. */
static bool look(bs_pg *pg, bs_buffer *ids, bs_error *err)
{
    if (!bs_pg_run(pg, bs_sql_open_writers, BS_VALUES("ids", bs_buffer_text(ids)), err))
        return false;
    bs_buffer_clear(ids);
    bs_buffer_printf(ids, "%s", bs_pg_text(pg, 0, IDS));
    return bs_buffer_ok(ids, err);
}

static bool await(bs_pg *pg, int64_t max_wait_ms, bs_meanwhile_fn *meanwhile, void *context,
                  bs_buffer *ids, bs_error *err)
{
    const int64_t start = bs_clock_ms();

    while (look(pg, ids, err)) {
        const int64_t waited = bs_clock_ms() - start;

        if (ids->size == 0)
            return true;
        if (waited > max_wait_ms)
            return bs_fail(err, BS_ERR_TIMEOUT, "end that transaction, or raise `max_wait`",
                           "%s is still open after %.1f s and may hold new members",
                           bs_pg_text(pg, 0, EXAMPLE), (double)waited / 1000);
        /* Reading pg_locks briefly stops everyone's locking, so a long wait looks less often. */
        const int64_t next = start + waited + (waited < 2000 ? waited / 10 : 200);
        do {
            if (!meanwhile(context, err))
                return false;
        } while (bs_clock_ms() < next);
    }
    return false;
}

bool bs_writers_await(bs_pg *pg, int64_t max_wait_ms, bs_meanwhile_fn *meanwhile, void *context,
                      bs_error *err)
{
    bs_buffer ids = {0};
    bool ok = await(pg, max_wait_ms, meanwhile, context, &ids, err);

    bs_buffer_free(&ids);
    return ok;
}
