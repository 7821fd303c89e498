#include "source/replication.h"

#include "base/clock.h"
#include "embedded/sql.h"

/* We commit or roll back this many transactions at random, and check that the standby shows the
 * same outcomes. A standby on another timeline matches at most once in 65,536 times. */
enum { MARKS = 16 };

static bool check_same_answer(bs_pg *standby, bs_pg *primary, const char *query, bs_error *err)
{
    /* Some managed services keep the system's identifier to themselves. */
    if (!bs_pg_run(primary, query, NULL, err))
        return bs_pg_failed_with(primary, "42501");
    if (!bs_pg_run(standby, query, NULL, err))
        return false;
    if (!bs_bytes_equal(bs_pg_bytes(standby, 0, 0), bs_pg_bytes(primary, 0, 0)))
        return bs_fail(err, BS_ERR_FAILED, "name a physical standby of the same database",
                       "it is not a copy of the database in `postgres`");
    return true;
}

bool bs_standby_check_origin(bs_pg *standby, bs_pg *primary, bs_error *err)
{
    return check_same_answer(standby, primary, "SELECT pg_catalog.current_database()", err)
           && check_same_answer(standby, primary,
                                "SELECT system_identifier FROM pg_catalog.pg_control_system()",
                                err);
}

static bool start_waiting(bs_replay_target *target, const char *cause, const char *remedy,
                          bs_error *err)
{
    target->cause = cause;
    target->remedy = remedy;
    target->deadline_ms = bs_clock_ms() + target->max_lag_ms;
    return bs_buffer_ok(&target->query, err);
}

static bool write_markers(bs_pg *primary, bs_buffer *marks, bs_error *err)
{
    const uint64_t coins = bs_random();

    for (int i = 0; i < MARKS; i++) {
        const bool commit = coins >> i & 1;

        if (!bs_pg_run(primary, "BEGIN; SELECT pg_catalog.pg_current_xact_id(); {end}",
                       BS_VALUES("end", commit ? "COMMIT" : "ROLLBACK"), err))
            return false;
        bs_buffer_printf(marks, "%s('%s'::pg_catalog.xid8, '%s')", i ? ", " : "",
                         bs_pg_text(primary, 0, 0), commit ? "committed" : "aborted");
    }
    return bs_buffer_ok(marks, err);
}

bool bs_replay_target_of_replica(bs_replay_target *target, bs_pg *primary, bs_error *err)
{
    BS_SCOPED(bs_buffer) marks = {0};
    const bool ok = write_markers(primary, &marks, err);

    bs_pg_fill(primary, bs_sql_replica_progress, BS_VALUES("marks", bs_buffer_text(&marks)),
               &target->query);
    return ok
           && start_waiting(target, "`replica` lags: it has not caught up with the primary",
                            "mend the replication, or raise `max_lag`", err);
}

/* With no way to reach the server that takes the writes, the proof is word from it that is dated
 * later than now. A connection upstream proves nothing: that server may itself be cut off. */
static bool target_upstream_clock(bs_replay_target *target, bs_pg *pg, const char *clock,
                                  bs_error *err)
{
    if (!bs_pg_run(pg, bs_sql_clock_target, BS_VALUES("clock", clock), err))
        return false;
    bs_pg_fill(pg, bs_sql_clock_progress, BS_VALUES("clock", clock, "target", bs_pg_text(pg, 0, 0)),
               &target->query);
    return true;
}

bool bs_replay_target_of_standby(bs_replay_target *target, bs_pg *standby, bs_error *err)
{
    return target_upstream_clock(target, standby, bs_sql_standby_clock, err)
           && start_waiting(target,
                            "`postgres` is a standby that lags, is cut off or has an idle primary: "
                            "it has replayed no new commit",
                            "point `postgres` at the primary and name the standby in `replica`; or "
                            "mend the replication, or raise `max_lag`",
                            err);
}

bool bs_replay_target_of_subscriber(bs_replay_target *target, bs_pg *subscriber,
                                    const char *subscriptions, bool again, bs_error *err)
{
    BS_SCOPED(bs_buffer) clock = {0};

    if (!subscriptions[0])
        return true;
    if (again && !bs_pg_run(subscriber, bs_sql_subscriber_workers, NULL, err))
        return false;
    bs_pg_fill(subscriber, bs_sql_subscriber_clock,
               BS_VALUES("subscriptions", subscriptions, "workers",
                         again ? bs_pg_text(subscriber, 0, 0) : "pid"),
               &clock);
    return bs_buffer_ok(&clock, err) && target_upstream_clock(target, subscriber, clock.data, err)
           && start_waiting(
               target,
               "the source is filled by a subscription that lags or is stopped: it "
               "has not caught up with its publisher",
               "point `postgres` at the publisher, or mend the subscription, or drop "
               "it if it is no longer used; an idle publisher answers only once in half of "
               "wal_receiver_timeout, so `max_lag` must be longer than that half",
               err);
}

void bs_replay_target_free(bs_replay_target *target)
{
    bs_buffer_free(&target->query);
}

bool bs_replay_target_test(const bs_replay_target *target, bs_pg *pg, bool *met, bs_error *err)
{
    *met = target->query.size == 0;
    if (*met)
        return true;
    if (!bs_pg_run(pg, "{query}", BS_VALUES("query", target->query.data), err))
        return false;

    const char *progress = bs_pg_text(pg, 0, 0);
    if (strcmp(progress, "primary") == 0)
        return bs_fail(err, BS_ERR_FAILED, "name a standby in `replica`, or remove it",
                       "`replica` is not a standby, so it may lack rows that `postgres` has");
    if (strcmp(progress, "diverged") == 0)
        return bs_fail(err, BS_ERR_FAILED,
                       "make it follow the primary again, with pg_rewind or from a new base "
                       "backup, or remove `replica`",
                       "`replica` is on another timeline than `postgres`, so it lacks its rows");
    *met = strcmp(progress, "caught up") == 0;
    if (!*met && bs_clock_ms() > target->deadline_ms)
        return bs_fail(err, BS_ERR_TIMEOUT, target->remedy, "%s in %g s", target->cause,
                       (double)target->max_lag_ms / 1000);
    return true;
}
