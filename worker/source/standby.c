#include "source/standby.h"

#include "base/clock.h"
#include "embedded/sql.h"
#include "source/wire.h"

enum { POLL_MS = 20 };

static const char MEND_LAG[] = "mend the replication, or raise `max_lag`";

bool bs_standby_ask(bs_pg *pg, bool *is_standby, bs_error *err)
{
    if (!bs_pg_run(pg, "SELECT pg_catalog.pg_is_in_recovery()", NULL, err))
        return false;
    *is_standby = bs_pg_bool(pg, 0, 0);
    return true;
}

bool bs_standby_check_lag(bs_pg *standby, int64_t max_lag_ms, bs_error *err)
{
    if (!bs_pg_run(standby, bs_sql_standby_lag, NULL, err))
        return false;
    if (bs_pg_bytes(standby, 0, 0).size == 0)
        return bs_fail(err, BS_ERR_FAILED, "mend the replication",
                       "`postgres` is a standby that is cut off, and cannot tell how far it lags");

    const int64_t lag_ms = bs_pg_int(standby, 0, 0);
    return lag_ms <= max_lag_ms
           || bs_fail(err, BS_ERR_FAILED, MEND_LAG, "`postgres` is a standby that lags by %.1f s",
                      (double)lag_ms / 1000);
}

static bool agree(bs_pg *standby, bs_pg *primary, const char *query, bs_error *err)
{
    /* Some managed services keep the system's identifier to themselves. */
    if (!bs_pg_run(primary, query, NULL, err))
        return bs_pg_failed_with(primary, "42501");
    return bs_pg_run(standby, query, NULL, err)
           && (bs_bytes_equal(bs_pg_bytes(standby, 0, 0), bs_pg_bytes(primary, 0, 0))
               || bs_fail(err, BS_ERR_FAILED, "name a physical standby of the same database",
                          "it is not a copy of the database in `postgres`"));
}

bool bs_standby_check_origin(bs_pg *standby, bs_pg *primary, bs_error *err)
{
    return agree(standby, primary, "SELECT pg_catalog.current_database()", err)
           && agree(standby, primary,
                    "SELECT system_identifier FROM pg_catalog.pg_control_system()", err);
}

bool bs_standby_await(bs_pg *standby, bs_pg *primary, int64_t max_lag_ms, bs_error *err)
{
    enum { IS_STANDBY, HAS_REPLAYED };
    const int64_t deadline = bs_clock_ms() + max_lag_ms;

    if (!bs_pg_run(primary, bs_sql_wal_position, NULL, err))
        return false;
    while (bs_pg_run(standby,
                     "SELECT pg_catalog.pg_is_in_recovery(), "
                     "pg_catalog.pg_last_wal_replay_lsn() >= {'position'}",
                     BS_VALUES("position", bs_pg_text(primary, 0, 0)), err)) {
        if (!bs_pg_bool(standby, 0, IS_STANDBY))
            return bs_fail(err, BS_ERR_FAILED, "name a standby in `replica`, or remove it",
                           "`replica` is not a standby, so it may lack rows that `postgres` has");
        if (bs_pg_bool(standby, 0, HAS_REPLAYED))
            return true;
        if (bs_clock_ms() > deadline)
            return bs_fail(err, BS_ERR_TIMEOUT, MEND_LAG,
                           "`replica` lags: it has not caught up with the primary in %g s",
                           (double)max_lag_ms / 1000);
        if (!bs_watch_sleep(standby->watch, POLL_MS, err))
            return false;
    }
    return false;
}
