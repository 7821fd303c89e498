#include "capture/writers.h"

#include <stdio.h>

#include "base/clock.h"
#include "embedded/sql.h"

enum { IDS, EXAMPLE, COUNT, IS_WORKER };

typedef struct {
    bs_writers *writers;
    const char *sql, *key;
    bool optional;
    bs_buffer ids; /* comma-separated, or empty for all */
} watch;

/* Narrows the ids to those still open. */
static bool look(watch *self, bs_error *err)
{
    bs_writers *writers = self->writers;
    bs_pg *pg = writers->pg;

    if (!bs_pg_run(pg, self->sql, BS_VALUES("ids", bs_buffer_text(&self->ids), "key", self->key),
                   err))
        return false;
    (void)snprintf(writers->open, sizeof writers->open, "%s", bs_pg_text(pg, 0, EXAMPLE));
    writers->is_worker = writers->lock_key && bs_pg_bool(pg, 0, IS_WORKER);
    if (self->ids.size == 0)
        writers->count = bs_pg_int(pg, 0, COUNT);
    bs_buffer_clear(&self->ids);
    bs_buffer_printf(&self->ids, "%s", bs_pg_text(pg, 0, IDS));
    return bs_buffer_ok(&self->ids, err);
}

static bool await(watch *self, bs_waiter *waiter, bs_error *err)
{
    const bs_writers *writers = self->writers;
    const int64_t start = bs_clock_ms();

    while (look(self, err)) {
        const int64_t waited = bs_clock_ms() - start;

        if (self->ids.size == 0 || waited >= writers->timeout_ms
            || (self->optional && bs_context_is_stopping(waiter->context)))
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
    const char *key = writers->lock_key;
    watch self = {writers, key ? bs_sql_lock_holders : bs_sql_open_writers, .key = key ? key : ""};
    const bool ok = await(&self, waiter, err);

    bs_buffer_free(&self.ids);
    return ok;
}

bool bs_readers_await(bs_writers *readers, bs_buffer *idle, bs_waiter *waiter, bs_error *err)
{
    watch self = {readers, bs_sql_open_readers, bs_buffer_text(idle), .optional = true};
    bool ok = await(&self, waiter, err);

    if (ok && idle->size > 0) {
        bs_buffer_printf(&self.ids, ",%s", idle->data);
        self.key = "";
        ok = look(&self, err);
    }
    bs_buffer_free(idle);
    *idle = self.ids;
    return ok;
}

bool bs_writers_blame(const char *open, int64_t max_wait_ms, bs_error *err)
{
    return bs_fail(err, BS_ERR_TIMEOUT, "end that transaction, or raise `max_wait`",
                   "%s is still open after %g s and may hold new members", open,
                   (double)max_wait_ms / 1000);
}
