/* The source's databases: their connections, their room, and the waits for their copies. */
#include "source/source.h"

#include <stdlib.h>

#include "embedded/sql.h"
#include "postgres/dsn.h"
#include "postgres/handover.h"
#include "source/source_internal.h"

static bool connect_postgres(const bs_source *source, bs_database *self, bs_error *err)
{
    const bs_source_spec *spec = self->spec;

    self->pg = bs_pg_take_over(spec->postgres, source->waiter, err);
    if (!self->pg || !bs_pg_run(self->pg, "SELECT pg_catalog.pg_is_in_recovery()", NULL, err))
        return false;
    self->standby = bs_pg_bool(self->pg, 0, 0);
    if (!self->standby || (!source->spec->captured && !spec->replica))
        return true;

    bs_pg_close(self->pg);
    self->standby = false;
    self->pg = bs_pg_connect_primary(spec->postgres, source->waiter, err);
    if (!self->pg && err->kind == BS_ERR_CONNECTION)
        return bs_fail(err, BS_ERR_FAILED,
                       "point `postgres` at the primary, and name the standby in `replica`",
                       "`postgres` is a standby, which cannot show the writes under way");
    return self->pg != NULL;
}

static bool connect_replica(const bs_source *source, bs_database *self, bs_error *err)
{
    self->replica = bs_pg_take_over(self->spec->replica, source->waiter, err);
    if (self->replica && bs_standby_check_origin(self->replica, self->pg, err))
        return true;
    bs_error_prefix(err, "replica");
    return false;
}

static bool connect_database(bs_source *source, bs_database *self, bs_error *err)
{
    self->failed = !connect_postgres(source, self, err)
                   || (self->uses_replica && !connect_replica(source, self, err));
    return !self->failed || bs_source_pass_over(source, &self->label, err);
}

static bool is_same_text(const char *one, const char *other)
{
    return strcmp(one ? one : "", other ? other : "") == 0;
}

/* Connects, unless an earlier source has the same database. */
static bs_database *find_database(bs_source *source, const bs_source_spec *spec, bs_error *err)
{
    bs_database **link = &source->databases;

    for (; *link; link = &(*link)->next)
        if (is_same_text((*link)->spec->postgres, spec->postgres)
            && is_same_text((*link)->spec->replica, spec->replica))
            return *link;

    bs_database *self = *link = bs_alloc(1, sizeof *self, err);
    if (!self)
        return NULL;
    self->spec = spec;
    self->uses_replica = spec->replica && !(source->options & BS_SOURCE_NO_REPLICA);
    bs_postgres_dsn_describe(spec->postgres, &self->label);
    return connect_database(source, self, err) ? self : NULL;
}

bs_source *bs_source_connect(const bs_source_spec *spec, bs_source_options options,
                             bs_waiter *waiter, bs_error *err)
{
    bs_source *source = bs_alloc(1, sizeof *source, err);
    bool ok = true;

    if (!source)
        return NULL;
    *source = (bs_source){.spec = spec, .options = options, .waiter = waiter};
    source->jobs = spec->scan == BS_SCAN_SEQUENTIAL ? 1 : bs_min(spec->jobs, BS_PG_MAX_POLLED);
    source->several = spec->next != NULL;
    for (; ok && spec; spec = spec->next) {
        bs_database *database = find_database(source, spec, err);

        ok = database && (database->failed || bs_source_add_tables(source, database, spec, err));
    }
    if (ok && (source->tables || bs_source_is_whole(source, err)))
        return source;
    bs_source_close(source);
    return NULL;
}

bs_source *bs_source_open(const bs_source_spec *spec, bs_source_options options, bs_waiter *waiter,
                          bs_error *err)
{
    bs_source *source = bs_source_connect(spec, options, waiter, err);

    if (!source || bs_source_probe(source, err))
        return source;
    bs_source_close(source);
    return NULL;
}

void bs_source_suspend(bs_source *source)
{
    for (bs_database *each = source->databases; each; each = each->next) {
        bs_pg_hand_over(each->pg);
        bs_pg_hand_over(each->replica);
        each->pg = each->replica = NULL;
    }
}

bool bs_source_resume(bs_source *source, bs_error *err)
{
    for (bs_database *each = source->databases; each; each = each->next)
        if (!connect_database(source, each, err))
            return false;
    return true;
}

void bs_source_close(bs_source *source)
{
    if (!source)
        return;
    bs_source_suspend(source);
    bs_source_free_tables(source);
    for (bs_database *next, *each = source->databases; each; each = next) {
        next = each->next;
        bs_replay_target_free(&each->target);
        bs_buffer_free(&each->label);
        free(each);
    }
    free(source);
}

bs_pg *bs_source_primary(const bs_source *source)
{
    return source->tables->database->pg;
}

bs_pg *bs_source_primary_at(const bs_source *source, size_t index, const char **label)
{
    const bs_database *database = source->databases;

    for (; database && index > 0; index--)
        database = database->next;
    *label = database && source->several ? bs_buffer_text(&database->label) : "";
    return database ? database->pg : NULL;
}

/* Replaces `least` with this server's room if it has fewer connections free. */
static bool measure_server(bs_pg *pg, bs_server_room *least, bs_error *err)
{
    enum { CONNECTIONS, OF_WORKERS, LOCKS };
    bs_server_room room = {0};

    if (bs_pg_run(pg, bs_sql_room, NULL, err))
        room = (bs_server_room){(uint64_t)bs_pg_int(pg, 0, CONNECTIONS),
                                (uint64_t)bs_pg_int(pg, 0, OF_WORKERS),
                                (uint64_t)bs_pg_int(pg, 0, LOCKS)};
    else if (!bs_pg_failed_with(pg, "42501"))
        return false;
    if (room.connections < least->connections)
        *least = room;
    return true;
}

bool bs_source_measure(bs_source *source, bs_server_room *room, bs_error *err)
{
    *room = (bs_server_room){.connections = UINT64_MAX};
    for (const bs_database *each = source->databases; each; each = each->next)
        if (!each->failed
            && (!measure_server(each->pg, room, err)
                || (each->replica && !measure_server(each->replica, room, err))))
            return false;
    return true;
}

size_t bs_source_limit_connections(bs_source *source, size_t most)
{
    /* Count the connections that do not scan: the lock monitor's, and those to the other
     * servers. */
    size_t others = 0;
    bool in_parallel = false;

    for (const bs_database *each = source->databases; each; each = each->next)
        others += 1 + (size_t)each->uses_replica;
    for (const bs_source_table *each = source->tables; each; each = each->next)
        in_parallel |= each->selection.lockable;
    source->jobs = in_parallel && most > others ? bs_min(source->jobs, most - others) : 1;
    return source->jobs + others;
}

typedef struct {
    bs_meanwhile *meanwhile; /* or NULL */
    void *context;
    const bs_source_table *last; /* whose subscriptions have been waited for */
} replay_wait;

static bool await(const bs_source *source, const bs_replay_target *target, bs_pg *pg,
                  const replay_wait *wait, bs_error *err)
{
    bool met;

    while (bs_replay_target_test(target, pg, &met, err)) {
        if (met)
            return true;
        if (wait->meanwhile && !wait->meanwhile(wait->context, err))
            return false;
        if (!bs_wait_sleep(source->waiter, BS_REPLAY_POLL_MS, err))
            return false;
    }
    return false;
}

static bool await_publishers(bs_source_table *table, void *context, bs_error *err)
{
    replay_wait *wait = context;
    const char *subscriptions = bs_buffer_text(&table->selection.subscriptions);
    bs_pg *pg = table->database->pg;
    bool ok = true;

    if (wait->last && wait->last->database == table->database
        && strcmp(subscriptions, bs_buffer_text(&wait->last->selection.subscriptions)) == 0)
        return true;
    wait->last = table;

    /* A publisher also sends a keepalive as it starts on a backlog, and the next when that is
     * done. A worker that fails on a row gets only the first kind, each time that it restarts. */
    for (int keepalives = 0; ok && keepalives < 2; keepalives++) {
        BS_SCOPED(bs_replay_target) target = {.max_lag_ms = table->source->spec->max_lag_ms};

        ok = bs_replay_target_of_subscriber(&target, pg, subscriptions, keepalives > 0, err)
             && await(table->source, &target, pg, wait, err);
    }
    return ok;
}

bool bs_source_await_publishers(bs_source *source, bs_meanwhile *meanwhile, void *context,
                                bs_error *err)
{
    return bs_source_for_each(source, await_publishers, &(replay_wait){meanwhile, context, NULL},
                              err);
}

static bool set_replay_target(bs_database *self, int64_t max_lag_ms, bs_error *err)
{
    bs_replay_target_free(&self->target);
    self->target.max_lag_ms = max_lag_ms;
    if (self->replica)
        return bs_replay_target_of_replica(&self->target, self->pg, err);
    if (!self->standby || bs_replay_target_of_standby(&self->target, self->pg, err))
        return true;
    if (bs_pg_failed_with(self->pg, "0A000")) {
        bs_error_prefix(err, "`postgres` is a reader that cannot tell how far it lags");
        bs_error_remedy(err,
                        "point `postgres` at the primary; on Aurora, at the writer's endpoint");
    }
    return false;
}

bool bs_table_await_standby(bs_source_table *table, void *unused, bs_error *err)
{
    bs_database *database = table->database;

    (void)unused;
    return set_replay_target(database, table->source->spec->max_lag_ms, err)
           && await(table->source, &database->target, bs_scanned_server(database),
                    &(replay_wait){0}, err);
}

bool bs_source_await_standby(bs_source *source, bs_error *err)
{
    return bs_source_for_each(source, bs_table_await_standby, NULL, err);
}
