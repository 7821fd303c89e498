#include "source/source.h"

#include <stdlib.h>

#include "source/scan.h"
#include "source/standby.h"

struct bs_source {
    const bs_source_spec *spec;
    bs_pg *pg;
    bs_pg *replica; /* or NULL */
    bool standby;   /* pg is one */
    bs_selection selection;
    bs_buffer snapshot;
};

static bool reach_postgres(bs_source *source, bool needs_primary, const bs_watch *watch,
                           bs_error *err)
{
    const bs_source_spec *spec = source->spec;

    source->pg = bs_pg_connect(spec->postgres, watch, err);
    if (!source->pg || !bs_standby_ask(source->pg, &source->standby, err))
        return false;
    if (!source->standby)
        return true;
    if (!needs_primary && !spec->replica)
        return bs_standby_check_lag(source->pg, spec->max_lag_ms, err);

    bs_pg_close(source->pg);
    source->standby = false;
    source->pg = bs_pg_connect_primary(spec->postgres, watch, err);
    if (source->pg || err->kind != BS_ERR_CONNECTION)
        return source->pg != NULL;
    return bs_fail(err, BS_ERR_FAILED,
                   "point `postgres` at the primary, and name the standby in `replica`",
                   "`postgres` is a standby, which cannot show the writes under way");
}

static bool reach_replica(bs_source *source, const bs_watch *watch, bs_error *err)
{
    source->replica = bs_pg_connect(source->spec->replica, watch, err);
    if (source->replica && bs_standby_check_origin(source->replica, source->pg, err))
        return true;
    bs_error_prefix(err, "replica");
    return false;
}

bs_source *bs_source_open(const bs_source_spec *spec, bs_source_options options,
                          const bs_watch *watch, bs_error *err)
{
    bs_source *source = bs_alloc(1, sizeof *source, err);

    if (!source)
        return NULL;
    source->spec = spec;
    if (reach_postgres(source, options.needs_primary, watch, err)
        && bs_selection_resolve(&source->selection, source->pg, spec, options.pin_path, err)
        && (!spec->replica || options.skip_replica || reach_replica(source, watch, err)))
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

/* Makes sure that the server about to be read is not behind. */
static bool prepare_scan(bs_source *source, bs_scan *scan, bs_error *err)
{
    const int64_t max_lag_ms = source->spec->max_lag_ms;

    scan->spec = source->spec;
    scan->selection = &source->selection;
    scan->pg = source->replica ? source->replica : source->pg;
    scan->snapshot = &source->snapshot;
    if (source->replica)
        return bs_standby_await(source->replica, source->pg, max_lag_ms, err);
    return !source->standby || bs_standby_check_lag(source->pg, max_lag_ms, err);
}

bool bs_source_estimate(bs_source *source, uint64_t *rows, bs_error *err)
{
    bs_scan scan = {0};
    bool ok = prepare_scan(source, &scan, err) && bs_scan_estimate(&scan, err);

    *rows = scan.tally.rows;
    return ok;
}

bool bs_source_sample(bs_source *source, int64_t limit, bs_member_sink sink, bs_error *err)
{
    bs_scan scan = {.sink = sink, .limit = limit};

    return prepare_scan(source, &scan, err) && bs_scan_sample(&scan, err);
}

bool bs_source_scan(bs_source *source, bs_member_sink sink, bs_tally *tally, bs_error *err)
{
    bs_scan scan = {.sink = sink};
    bool ok = prepare_scan(source, &scan, err) && bs_scan_run(&scan, err);

    *tally = scan.tally;
    return ok;
}

const char *bs_source_snapshot(const bs_source *source)
{
    /* A standby's snapshot does not list the transactions that were open. */
    return source->replica || source->standby ? "" : bs_buffer_text(&source->snapshot);
}
