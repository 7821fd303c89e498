#include "source/source.h"

#include <stdlib.h>

#include "source/replication.h"
#include "source/scan.h"

struct bs_source {
    const bs_source_spec *spec;
    bs_waiter *waiter;
    bs_pg *pg;
    bs_pg *replica; /* or NULL */
    bool standby;   /* pg is one */
    bs_selection selection;
    bs_replay_goal goal; /* of the standby that is scanned, if any */
    bs_buffer snapshot;
};

static bool reach_postgres(bs_source *source, bool captured, bs_error *err)
{
    const bs_source_spec *spec = source->spec;

    source->pg = bs_pg_connect(spec->postgres, source->waiter, err);
    if (!source->pg || !bs_standby_ask(source->pg, &source->standby, err))
        return false;
    if (!source->standby || (!captured && !spec->replica))
        return true;

    bs_pg_close(source->pg);
    source->standby = false;
    source->pg = bs_pg_connect_primary(spec->postgres, source->waiter, err);
    if (source->pg || err->kind != BS_ERR_CONNECTION)
        return source->pg != NULL;
    return bs_fail(err, BS_ERR_FAILED,
                   "point `postgres` at the primary, and name the standby in `replica`",
                   "`postgres` is a standby, which cannot show the writes under way");
}

static bool reach_replica(bs_source *source, bs_error *err)
{
    source->replica = bs_pg_connect(source->spec->replica, source->waiter, err);
    if (source->replica && bs_standby_check_origin(source->replica, source->pg, err))
        return true;
    bs_error_prefix(err, "replica");
    return false;
}

static bool shows_writes(const bs_selection *selection, bs_error *err)
{
    return selection->materialized_view.size == 0
           || bs_fail(err, BS_ERR_CONFIG,
                      "give the view's own query as `query`; or, if the application adds no member "
                      "before the view shows it, set `capture: none`",
                      "%s is a materialized view, which lacks the members added since its refresh",
                      selection->materialized_view.data);
}

bs_source *bs_source_open(const bs_source_spec *spec, bs_source_options options, bs_waiter *waiter,
                          bs_error *err)
{
    bs_source *source = bs_alloc(1, sizeof *source, err);

    if (!source)
        return NULL;
    source->spec = spec;
    source->waiter = waiter;
    if (reach_postgres(source, options.captured, err)
        && bs_selection_resolve(&source->selection, source->pg, spec, err)
        && (!options.captured || shows_writes(&source->selection, err))
        && (!spec->replica || options.skip_replica || reach_replica(source, err)))
        return source;
    bs_source_close(source);
    return NULL;
}

void bs_source_close(bs_source *source)
{
    if (!source)
        return;
    bs_pg_close(source->pg);
    bs_pg_close(source->replica);
    bs_selection_free(&source->selection);
    bs_replay_goal_free(&source->goal);
    bs_buffer_free(&source->snapshot);
    free(source);
}

const bs_selection *bs_source_selection(const bs_source *source)
{
    return &source->selection;
}

bs_pg *bs_source_primary(const bs_source *source)
{
    return source->pg;
}

static bs_pg *scanned_server(const bs_source *source)
{
    return source->replica ? source->replica : source->pg;
}

static bool await(const bs_source *source, const bs_replay_goal *goal, bs_pg *pg,
                  bs_meanwhile *meanwhile, void *context, bs_error *err)
{
    bool met;

    while (bs_replay_goal_test(goal, pg, &met, err)) {
        if (met)
            return true;
        if ((meanwhile && !meanwhile(context, err))
            || !bs_wait_sleep(source->waiter, BS_REPLAY_POLL_MS, err))
            return false;
    }
    return false;
}

bool bs_source_await_publishers(bs_source *source, bs_meanwhile *meanwhile, void *context,
                                bs_error *err)
{
    const char *subscriptions = bs_buffer_text(&source->selection.subscriptions);
    bool ok = true;

    /* A publisher also speaks as it starts on a backlog. It speaks next when that is done. */
    for (int word = 0; ok && word < 2; word++) {
        bs_replay_goal goal = {.max_lag_ms = source->spec->max_lag_ms};

        ok = bs_replay_goal_of_subscriber(&goal, source->pg, subscriptions, err)
             && await(source, &goal, source->pg, meanwhile, context, err);
        bs_replay_goal_free(&goal);
    }
    return ok;
}

static bool set_goal(bs_source *source, bs_error *err)
{
    bs_replay_goal_free(&source->goal);
    source->goal.max_lag_ms = source->spec->max_lag_ms;
    if (source->replica)
        return bs_replay_goal_of_replica(&source->goal, source->pg, err);
    return !source->standby || bs_replay_goal_of_standby(&source->goal, source->pg, err);
}

bool bs_source_await_replication(bs_source *source, bs_error *err)
{
    return bs_source_await_publishers(source, NULL, NULL, err) && set_goal(source, err)
           && await(source, &source->goal, scanned_server(source), NULL, NULL, err);
}

static bs_scan new_scan(bs_source *source, bs_member_sink sink)
{
    return (bs_scan){.spec = source->spec,
                     .selection = &source->selection,
                     .pg = scanned_server(source),
                     .goal = &source->goal,
                     .sink = sink,
                     .snapshot = &source->snapshot};
}

bool bs_source_estimate(bs_source *source, uint64_t *rows, bs_error *err)
{
    bs_scan scan = new_scan(source, (bs_member_sink){0});
    const bool ok = bs_scan_estimate(&scan, err);

    *rows = scan.tally.rows;
    return ok;
}

bool bs_source_sample(bs_source *source, int64_t limit, bs_member_sink sink, bs_error *err)
{
    bs_scan scan = new_scan(source, sink);

    scan.limit = limit;
    return bs_scan_sample(&scan, err);
}

bool bs_source_scan(bs_source *source, bs_member_sink sink, bs_tally *tally, bs_error *err)
{
    bs_scan scan = new_scan(source, sink);
    const bool ok = bs_source_await_replication(source, err) && bs_scan_run(&scan, err);

    *tally = scan.tally;
    return ok;
}

const char *bs_source_snapshot(const bs_source *source)
{
    /* A standby's snapshot does not list the transactions that were open. */
    return source->replica || source->standby ? "" : bs_buffer_text(&source->snapshot);
}
