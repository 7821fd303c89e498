#include "source/lock_monitor.h"

#include "base/clock.h"
#include "embedded/sql.h"
#include "postgres/wire.h"

enum { LOOK_EVERY_MS = 250 };

bool bs_lock_monitor_cover(bs_lock_monitor *lookout, bs_pg *pg, bs_error *err)
{
    bs_number_text pid;

    if (!bs_pg_backend_pid(pg, &pid, err))
        return false;
    bs_buffer_printf(&lookout->pids, "%s%s", lookout->pids.size ? "," : "", pid.text);
    lookout->next_look_ms = bs_clock_ms() + LOOK_EVERY_MS;
    return bs_buffer_ok(&lookout->pids, err);
}

/* Takes the conversation one step on. In a full pool the answer may never come. */
static bool look(bs_lock_monitor *lookout, bool *answered, bs_error *err)
{
    if (!lookout->pg)
        lookout->pg = bs_pg_connect_beside(lookout->beside, lookout->watch, err);
    if (!lookout->pg)
        return false;
    if (!lookout->asking
        && !bs_pg_send(lookout->pg, bs_sql_blocked_by_us, BS_VALUES("pids", lookout->pids.data),
                       err))
        return false;
    if (!bs_pg_poll(&lookout->pg, 1, 0, err))
        return false;
    lookout->asking = PQisBusy(lookout->pg->connection);
    *answered = !lookout->asking;
    return lookout->asking || bs_pg_finish(lookout->pg, lookout->pg->timeout_ms, err);
}

bool bs_lock_monitor_tick(bs_lock_monitor *lookout, bs_error *err)
{
    bool answered = false;
    bs_error trouble;

    if (lookout->pids.size == 0 || lookout->given_up || bs_clock_ms() < lookout->next_look_ms)
        return true;
    if (!look(lookout, &answered, &trouble)) {
        lookout->given_up = true;
        if (!bs_watch_tick(lookout->watch, err))
            return false;
        bs_watch_log(lookout->watch, BS_WARNING,
                     "the scan cannot see whether it blocks other sessions: %s", trouble.cause);
        return true;
    }
    lookout->next_look_ms = bs_clock_ms() + (answered ? LOOK_EVERY_MS : BS_TICK_MS / 5);
    if (!answered || bs_pg_rows(lookout->pg) == 0)
        return true;
    return bs_fail(err, BS_ERR_FAILED, "run again when that change of the table is done",
                   "the scan gave way to process %s, which it was blocking from taking %s",
                   bs_pg_text(lookout->pg, 0, 0), bs_pg_text(lookout->pg, 0, 1));
}

void bs_lock_monitor_end(bs_lock_monitor *lookout)
{
    bs_pg_close(lookout->pg);
    bs_buffer_free(&lookout->pids);
}
