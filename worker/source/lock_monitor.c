#include "source/lock_monitor.h"

#include "base/clock.h"
#include "embedded/sql.h"

enum { POLL_EVERY_MS = 250 };

/* Sends the query, or collects its answer if that has come. In a full pool the answer may never
 * come. */
static bool poll_blocked(bs_lock_monitor *monitor, bs_error *err)
{
    if (!monitor->pg)
        monitor->pg = bs_pg_connect_beside(monitor->beside, monitor->waiter, err);
    if (!monitor->pg)
        return false;
    if (!monitor->query_sent
        && !bs_pg_send(monitor->pg, bs_sql_blocked_by_us,
                       BS_VALUES("pids", monitor->pids.data, "locktype", "relation"), err))
        return false;
    if (!bs_pg_poll(&monitor->pg, 1, 0, err))
        return false;
    monitor->query_sent = bs_pg_is_busy(monitor->pg);
    return monitor->query_sent || bs_pg_finish(monitor->pg, bs_pg_timeout_ms(monitor->pg), err);
}

/* Runs as a keep-alive during the scan, so it never waits for the answer to its query. */
static bool fail_if_blocking(void *owner, bs_error *err)
{
    bs_lock_monitor *monitor = owner;
    bs_error trouble;

    if (monitor->given_up || bs_clock_ms() < monitor->next_poll_ms)
        return true;
    if (!poll_blocked(monitor, &trouble)) {
        monitor->given_up = true;
        if (!bs_wait_tick(monitor->waiter, NULL, err))
            return false;
        bs_context_log(monitor->waiter->context, BS_WARNING,
                       "the scan cannot see whether it blocks other sessions: %s", trouble.cause);
        return true;
    }
    monitor->next_poll_ms = bs_clock_ms() + (monitor->query_sent ? BS_TICK_MS / 5 : POLL_EVERY_MS);
    if (monitor->query_sent || bs_pg_rows(monitor->pg) == 0)
        return true;
    return bs_fail(err, BS_ERR_FAILED, "run again when that change of the table is done",
                   "the scan gave way to process %s, which it was blocking from taking %s",
                   bs_pg_text(monitor->pg, 0, 0), bs_pg_text(monitor->pg, 0, 1));
}

bool bs_lock_monitor_add(bs_lock_monitor *monitor, bs_pg *pg, bs_error *err)
{
    bs_number_text pid;

    if (!bs_pg_backend_pid(pg, &pid, err))
        return false;
    if (!monitor->keepalive.run) {
        monitor->keepalive = (bs_keepalive){.run = fail_if_blocking, .owner = monitor};
        bs_keepalive_add(monitor->waiter, &monitor->keepalive);
    }
    bs_buffer_printf(&monitor->pids, "%s%s", monitor->pids.size ? "," : "", pid.text);
    monitor->next_poll_ms = bs_clock_ms() + POLL_EVERY_MS;
    return bs_buffer_ok(&monitor->pids, err);
}

void bs_lock_monitor_end(bs_lock_monitor *monitor)
{
    bs_keepalive_remove(monitor->waiter, &monitor->keepalive);
    bs_pg_close(monitor->pg);
    bs_buffer_free(&monitor->pids);
}
