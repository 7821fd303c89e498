#include "source/source.h"

#include <stdlib.h>

#include "embedded/sql.h"
#include "source/scan.h"

struct bs_source {
    const bs_source_spec *spec;
    bs_pg *pg;
    bs_selection selection;
    bs_buffer snapshot;
};

bs_source *bs_source_open(const bs_source_spec *spec, bs_source_options options,
                          const bs_watch *watch, bs_error *err)
{
    bs_source *source = bs_alloc(1, sizeof *source, err);

    if (!source)
        return NULL;
    source->spec = spec;
    source->pg = bs_pg_connect(spec->postgres, watch, err);
    if (source->pg
        && bs_selection_resolve(&source->selection, source->pg, spec, options.pin_path, err))
        return source;
    bs_source_close(source);
    return NULL;
}

void bs_source_close(bs_source *source)
{
    if (!source)
        return;
    bs_pg_close(source->pg);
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

static bool estimate(bs_source *source, uint64_t *rows, bs_error *err)
{
    const bs_selection *selection = &source->selection;
    bs_plan plan;

    if (selection->analyzed && !source->spec->where) {
        if (!bs_scan_plan(selection, source->pg, &plan, err))
            return false;
        *rows = (uint64_t)plan.rows;
        return true;
    }
    if (!bs_pg_run_slow(source->pg, BS_PG_NO_LIMIT, bs_sql_count,
                        BS_VALUES(BS_SELECTION_VALUES(selection)), err))
        return false;
    *rows = (uint64_t)bs_pg_int(source->pg, 0, 0);
    return true;
}

bool bs_source_estimate(bs_source *source, uint64_t *rows, bs_error *err)
{
    bool ok = bs_selection_begin(&source->selection, source->pg, false, 0, err)
              && estimate(source, rows, err);

    bs_pg_rollback(source->pg);
    return ok;
}

bool bs_source_scan(bs_source *source, bs_member_sink sink, bs_tally *tally, bs_error *err)
{
    bs_scan scan = {
        .spec = source->spec,
        .selection = &source->selection,
        .dsn = source->spec->postgres,
        .pg = source->pg,
        .sink = sink,
        .snapshot = &source->snapshot,
    };
    bool ok = bs_scan_run(&scan, err);

    *tally = scan.tally;
    return ok;
}

const char *bs_source_snapshot(const bs_source *source)
{
    return bs_buffer_text(&source->snapshot);
}
