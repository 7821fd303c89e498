#include "capture/writers.h"

#include <stdio.h>

#include "base/clock.h"
#include "embedded/sql.h"

enum { IDS, EXAMPLE };

/* Narrows `ids`, comma-separated or "" for all, to the writers still open. */
static bool look(bs_writers *writers, bs_buffer *ids, bs_error *err)
{
    const char *key = writers->lock_key;
    bs_pg *pg = writers->pg;

    if (!bs_pg_run(pg, key ? bs_sql_lock_holders : bs_sql_open_writers,
                   BS_VALUES("ids", bs_buffer_text(ids), "key", key ? key : ""), err))
        return false;
    (void)snprintf(writers->open, sizeof writers->open, "%s", bs_pg_text(pg, 0, EXAMPLE));
    bs_buffer_clear(ids);
    bs_buffer_printf(ids, "%s", bs_pg_text(pg, 0, IDS));
    return bs_buffer_ok(ids, err);
}

static bool await(bs_writers *writers, bs_waiter *waiter, bs_buffer *ids, bs_error *err)
{
    const int64_t start = bs_clock_ms();

    while (look(writers, ids, err)) {
        const int64_t waited = bs_clock_ms() - start;

        if (ids->size == 0 || waited >= writers->timeout_ms)
            return true;
        /* Reading pg_locks briefly stops everyone's locking, so a long wait looks less often. */
        const int64_t next = start + waited + (waited < 2000 ? waited / 10 : 200);
        do {
            if (!(writers->meanwhile ? writers->meanwhile(writers->owner, err)
                                     : bs_wait_sleep(waiter, 1, err)))
                return false;
        } while (bs_clock_ms() < next);
    }
    return false;
}

bool bs_writers_await(bs_writers *writers, bs_waiter *waiter, bs_error *err)
{
    bs_buffer ids = {0};
    bool ok = await(writers, waiter, &ids, err);

    bs_buffer_free(&ids);
    return ok;
}

bool bs_writers_blame(const char *open, int64_t max_wait_ms, bs_error *err)
{
    return bs_fail(err, BS_ERR_TIMEOUT, "end that transaction, or raise `max_wait`",
                   "%s is still open after %g s and may hold new members", open,
                   (double)max_wait_ms / 1000);
}
