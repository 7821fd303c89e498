#include "source/source.h"

#include <stdlib.h>

#include "embedded/sql.h"
#include "postgres/handover.h"
#include "source/source_internal.h"

static bool connect_postgres(bs_source *source, bs_error *err)
{
    const bs_source_spec *spec = source->spec;

    source->pg = bs_pg_take_over(spec->postgres, source->waiter, err);
    if (!source->pg || !bs_pg_run(source->pg, "SELECT pg_catalog.pg_is_in_recovery()", NULL, err))
        return false;
    source->standby = bs_pg_bool(source->pg, 0, 0);
    if (!source->standby || (!spec->captured && !spec->replica))
        return true;

    bs_pg_close(source->pg);
    source->standby = false;
    source->pg = bs_pg_connect_primary(spec->postgres, source->waiter, err);
    if (!source->pg && err->kind == BS_ERR_CONNECTION)
        return bs_fail(err, BS_ERR_FAILED,
                       "point `postgres` at the primary, and name the standby in `replica`",
                       "`postgres` is a standby, which cannot show the writes under way");
    return source->pg != NULL;
}

static bool connect_replica(bs_source *source, bs_error *err)
{
    source->replica = bs_pg_take_over(source->spec->replica, source->waiter, err);
    if (source->replica && bs_standby_check_origin(source->replica, source->pg, err))
        return true;
    bs_error_prefix(err, "replica");
    return false;
}

bs_source *bs_source_connect(const bs_source_spec *spec, bool skip_replica, bs_waiter *waiter,
                             bs_error *err)
{
    bs_source *source = bs_alloc(1, sizeof *source, err);

    if (!source)
        return NULL;
    source->spec = spec;
    source->waiter = waiter;
    source->jobs = spec->scan == BS_SCAN_SEQUENTIAL ? 1 : bs_min(spec->jobs, BS_PG_MAX_POLLED);
    source->uses_replica = spec->replica && !skip_replica;
    if (bs_source_resume(source, err)
        && bs_selection_resolve(&source->selection, source->pg, spec, err))
        return source;
    bs_source_close(source);
    return NULL;
}

bool bs_source_probe(bs_source *source, bs_error *err)
{
    const bs_buffer *view = &source->selection.materialized_view;

    if (!bs_selection_probe(&source->selection, source->pg, source->spec, err))
        return false;
    if (source->spec->captured && view->size > 0)
        return bs_fail(
            err, BS_ERR_CONFIG,
            "give the view's own query as `query`; or, if the application adds no member "
            "before the view shows it, set `capture: none`",
            "%s is a materialized view, which lacks the members added since its refresh",
            view->data);
    return true;
}

bs_source *bs_source_open(const bs_source_spec *spec, bool skip_replica, bs_waiter *waiter,
                          bs_error *err)
{
    bs_source *source = bs_source_connect(spec, skip_replica, waiter, err);

    if (!source || bs_source_probe(source, err))
        return source;
    bs_source_close(source);
    return NULL;
}

void bs_source_suspend(bs_source *source)
{
    bs_pg_leave(source->pg);
    bs_pg_leave(source->replica);
    source->pg = source->replica = NULL;
}

bool bs_source_resume(bs_source *source, bs_error *err)
{
    return connect_postgres(source, err) && (!source->uses_replica || connect_replica(source, err));
}

static bool measure_server(bs_pg *pg, bs_server_room *room, bs_error *err)
{
    enum { CONNECTIONS, OF_WORKERS, LOCKS };

    *room = (bs_server_room){0};
    if (!bs_pg_run(pg, bs_sql_room, NULL, err))
        return bs_pg_failed_with(pg, "42501");
    *room =
        (bs_server_room){(uint64_t)bs_pg_int(pg, 0, CONNECTIONS),
                         (uint64_t)bs_pg_int(pg, 0, OF_WORKERS), (uint64_t)bs_pg_int(pg, 0, LOCKS)};
    return true;
}

bool bs_source_measure(bs_source *source, bs_server_room *room, bs_error *err)
{
    bs_server_room of_replica;

    if (!measure_server(source->pg, room, err)
        || (source->replica && !measure_server(source->replica, &of_replica, err)))
        return false;
    if (source->replica && of_replica.connections < room->connections)
        *room = of_replica;
    return true;
}

size_t bs_source_limit_connections(bs_source *source, size_t most)
{
    /* The scan's lock monitor, and the primary's beside a replica's. */
    const size_t others = 1 + (size_t)source->uses_replica;

    source->jobs =
        source->selection.lockable && most > others ? bs_min(source->jobs, most - others) : 1;
    return source->jobs + others;
}

void bs_source_close(bs_source *source)
{
    if (!source)
        return;
    bs_source_suspend(source);
    bs_selection_free(&source->selection);
    bs_replay_target_free(&source->target);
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

static bool await(const bs_source *source, const bs_replay_target *target, bs_pg *pg,
                  bs_meanwhile *meanwhile, void *context, bs_error *err)
{
    bool met;

    while (bs_replay_target_test(target, pg, &met, err)) {
        if (met)
            return true;
        if (meanwhile && !meanwhile(context, err))
            return false;
        if (!bs_wait_sleep(source->waiter, BS_REPLAY_POLL_MS, err))
            return false;
    }
    return false;
}

bool bs_source_await_publishers(bs_source *source, bs_meanwhile *meanwhile, void *context,
                                bs_error *err)
{
    const char *subscriptions = bs_buffer_text(&source->selection.subscriptions);
    bool ok = true;

    /* A publisher also sends a keepalive as it starts on a backlog, and the next when that is
     * done. A worker that fails on a row gets only the first kind, each time that it restarts. */
    for (int keepalives = 0; ok && keepalives < 2; keepalives++) {
        bs_replay_target target = {.max_lag_ms = source->spec->max_lag_ms};

        ok = bs_replay_target_of_subscriber(&target, source->pg, subscriptions, keepalives > 0, err)
             && await(source, &target, source->pg, meanwhile, context, err);
        bs_replay_target_free(&target);
    }
    return ok;
}

static bool set_replay_target(bs_source *source, bs_error *err)
{
    bs_replay_target_free(&source->target);
    source->target.max_lag_ms = source->spec->max_lag_ms;
    if (source->replica)
        return bs_replay_target_of_replica(&source->target, source->pg, err);
    if (!source->standby || bs_replay_target_of_standby(&source->target, source->pg, err))
        return true;
    if (bs_pg_failed_with(source->pg, "0A000")) {
        bs_error_prefix(err, "`postgres` is a reader that cannot tell how far it lags");
        bs_error_remedy(err,
                        "point `postgres` at the primary; on Aurora, at the writer's endpoint");
    }
    return false;
}

bool bs_source_await_standby(bs_source *source, bs_error *err)
{
    return set_replay_target(source, err)
           && await(source, &source->target, bs_source_scanned_server(source), NULL, NULL, err);
}

const char *bs_source_snapshot(const bs_source *source)
{
    /* A standby's snapshot does not list the transactions that were open. */
    return source->replica || source->standby ? "" : bs_buffer_text(&source->snapshot);
}
