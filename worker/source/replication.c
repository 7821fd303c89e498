#include "source/replication.h"

#include "base/clock.h"
#include "embedded/sql.h"

/* Another timeline matches this many random marks once in 65,536 times, at the most. */
enum { MARKS = 16 };

bool bs_standby_ask(bs_pg *pg, bool *is_standby, bs_error *err)
{
    if (!bs_pg_run(pg, "SELECT pg_catalog.pg_is_in_recovery()", NULL, err))
        return false;
    *is_standby = bs_pg_bool(pg, 0, 0);
    return true;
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

static bool start_waiting(bs_replay_goal *goal, const char *cause, const char *remedy,
                          bs_error *err)
{
    goal->cause = cause;
    goal->remedy = remedy;
    goal->deadline_ms = bs_clock_ms() + goal->max_lag_ms;
    return bs_buffer_ok(&goal->query, err);
}

static bool leave_marks(bs_pg *primary, bs_buffer *marks, bs_error *err)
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

bool bs_replay_goal_of_replica(bs_replay_goal *goal, bs_pg *primary, bs_error *err)
{
    bs_buffer marks = {0};
    const bool ok = leave_marks(primary, &marks, err);

    bs_pg_fill(primary, bs_sql_replica_progress, BS_VALUES("marks", bs_buffer_text(&marks)),
               &goal->query);
    bs_buffer_free(&marks);
    return ok
           && start_waiting(goal, "`replica` lags: it has not caught up with the primary",
                            "mend the replication, or raise `max_lag`", err);
}

/* With no way to reach the server that takes the writes, the proof is word from it that is dated
 * later than now. A connection upstream proves nothing: that server may itself be cut off. */
static bool aim_past_now(bs_replay_goal *goal, bs_pg *pg, const char *clock, bs_error *err)
{
    if (!bs_pg_run(pg, bs_sql_clock_goal, BS_VALUES("clock", clock), err))
        return false;
    bs_pg_fill(pg, bs_sql_clock_progress, BS_VALUES("clock", clock, "goal", bs_pg_text(pg, 0, 0)),
               &goal->query);
    return true;
}

bool bs_replay_goal_of_standby(bs_replay_goal *goal, bs_pg *standby, bs_error *err)
{
    return aim_past_now(goal, standby, bs_sql_standby_clock, err)
           && start_waiting(goal,
                            "`postgres` is a standby that lags, is cut off or has an idle primary: "
                            "it has replayed no new commit",
                            "point `postgres` at the primary and name the standby in `replica`; or "
                            "mend the replication, or raise `max_lag`",
                            err);
}

bool bs_replay_goal_of_subscriber(bs_replay_goal *goal, bs_pg *subscriber,
                                  const char *subscriptions, bs_error *err)
{
    bs_buffer clock = {0};

    if (!subscriptions[0])
        return true;
    bs_pg_fill(subscriber, bs_sql_subscriber_clock, BS_VALUES("subscriptions", subscriptions),
               &clock);

    const bool ok = bs_buffer_ok(&clock, err) && aim_past_now(goal, subscriber, clock.data, err);
    bs_buffer_free(&clock);
    return ok
           && start_waiting(goal,
                            "the source is filled by a subscription that lags or is stopped: it "
                            "has not caught up with its publisher",
                            "point `postgres` at the publisher, or mend the subscription, or drop "
                            "it if it is no longer used, or raise `max_lag`",
                            err);
}

void bs_replay_goal_free(bs_replay_goal *goal)
{
    bs_buffer_free(&goal->query);
}

bool bs_replay_goal_test(const bs_replay_goal *goal, bs_pg *pg, bool *met, bs_error *err)
{
    *met = goal->query.size == 0;
    if (*met)
        return true;
    if (!bs_pg_run(pg, "{query}", BS_VALUES("query", goal->query.data), err))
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
    return *met || bs_clock_ms() <= goal->deadline_ms
           || bs_fail(err, BS_ERR_TIMEOUT, goal->remedy, "%s in %g s", goal->cause,
                      (double)goal->max_lag_ms / 1000);
}
