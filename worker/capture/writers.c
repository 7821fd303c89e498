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

static bs_pg *database_at(const bs_writers *writers, size_t index, const char **label)
{
    *label = "";
    if (writers->source)
        return bs_source_primary_at(writers->source, index, label);
    return index == 0 ? writers->pg : NULL;
}

/* Narrows `ids` to the transactions that are still open. If two servers use the same id, both are
 * waited for. */
static bool poll_open_transactions(watch *self, bs_error *err)
{
    bs_writers *writers = self->writers;
    BS_SCOPED(bs_buffer) asked = self->ids;
    const char *label;
    bool ok = true;

    self->ids = (bs_buffer){0};
    writers->open[0] = '\0';
    if (asked.size == 0)
        writers->count = 0;
    for (size_t i = 0; ok && database_at(writers, i, &label); i++) {
        bs_pg *pg = database_at(writers, i, &label);

        ok = bs_pg_run(pg, self->sql, BS_VALUES("ids", bs_buffer_text(&asked), "key", self->key),
                       err);
        if (!ok && *label)
            bs_error_prefix(err, "%s", label);
        if (!ok || !*bs_pg_text(pg, 0, IDS))
            continue;
        (void)snprintf(writers->open, sizeof writers->open, "%s%s%s", bs_pg_text(pg, 0, EXAMPLE),
                       *label ? " on " : "", label);
        writers->is_worker = writers->lock_key && bs_pg_bool(pg, 0, IS_WORKER);
        writers->count += asked.size == 0 ? bs_pg_int(pg, 0, COUNT) : 0;
        bs_buffer_printf(&self->ids, "%s%s", self->ids.size > 0 ? "," : "", bs_pg_text(pg, 0, IDS));
    }
    return ok && bs_buffer_ok(&self->ids, err);
}

static bool await(watch *self, bs_waiter *waiter, bs_error *err)
{
    const bs_writers *writers = self->writers;
    const int64_t start = bs_clock_ms();

    while (poll_open_transactions(self, err)) {
        const int64_t waited = bs_clock_ms() - start;

        if (self->ids.size == 0 || waited >= writers->timeout_ms
            || (self->optional && bs_context_is_stopping(waiter->context)))
            return true;
        /* Reading pg_locks briefly stops everyone's locking, so the longer the wait, the less often
         * it polls. */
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
        ok = poll_open_transactions(&self, err);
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
