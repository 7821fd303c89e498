/* The authoritative set in PostgreSQL. */
#ifndef BS_SOURCE_SOURCE_H
#define BS_SOURCE_SOURCE_H

#include "source/selection.h"

typedef struct bs_source bs_source;

/* Connects and tries the selection. With `skip_replica`, it scans the primary whatever the settings
 * say. Borrows spec and waiter. */
bs_source *bs_source_open(const bs_source_spec *spec, bool skip_replica, bs_waiter *waiter,
                          bs_error *err);
/* The same in two steps, of which the first locks nothing of the user's. */
bs_source *bs_source_connect(const bs_source_spec *spec, bool skip_replica, bs_waiter *waiter,
                             bs_error *err);
bool bs_source_probe(bs_source *source, bs_error *err);
/* Abandons any running statement. Accepts NULL. */
void bs_source_close(bs_source *source);

/* Leaves its connections to others, and connects again. In between it may only be closed. */
void bs_source_suspend(bs_source *source);
bool bs_source_resume(bs_source *source, bs_error *err);

/* All 0 if the role may not see it. */
typedef struct {
    uint64_t connections; /* that the application leaves free */
    uint64_t of_workers;  /* those of them that are in any worker's transaction now */
    uint64_t locks;       /* that its lock table holds */
} bs_server_room;

/* Of whichever of its servers has fewer connections free. */
bool bs_source_measure(bs_source *source, bs_server_room *room, bs_error *err);
/* Does with fewer `jobs` to stay within `most`, and returns how many connections it then needs. */
size_t bs_source_limit_connections(bs_source *source, size_t most);

const bs_selection *bs_source_selection(const bs_source *source);

/* The connection to the primary, free for short statements while no scan runs. */
bs_pg *bs_source_primary(const bs_source *source);

/* Work to do between two looks. It should take a moment, if only by sleeping. */
typedef bool bs_meanwhile(void *context, bs_error *err);

/* Waits until the subscriptions that fill the source, if any, have applied all that their
 * publishers have committed by now. `meanwhile` may be NULL. */
bool bs_source_await_publishers(bs_source *source, bs_meanwhile *meanwhile, void *context,
                                bs_error *err);
/* Waits until the standby that a scan would read, if any, has replayed all that is committed by
 * now. bs_source_scan makes both waits itself. */
bool bs_source_await_standby(bs_source *source, bs_error *err);

/* About how many rows there are: from statistics where they can be trusted, else by counting. */
bool bs_source_estimate(bs_source *source, uint64_t *rows, bs_error *err);

/* Streams the members of at most `limit` rows, whichever come first. */
bool bs_source_sample(bs_source *source, int64_t limit, bs_member_sink sink, bs_error *err);

/* Streams every member as of a moment after this call began. */
bool bs_source_scan(bs_source *source, bs_member_sink sink, bs_error *err);
/* The last scan's snapshot as pg_snapshot text; empty unless the selection is lockable and the
 * scan ran on the primary. */
const char *bs_source_snapshot(const bs_source *source);

#endif
