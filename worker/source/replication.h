/* A standby or a subscriber gets the application's writes late. These functions tell when such a
 * server has caught up, so that a scan of it misses no row. Private to worker/source. */
#ifndef BS_SOURCE_REPLICATION_H
#define BS_SOURCE_REPLICATION_H

#include "postgres/pg.h"

/* Fails unless `standby` is a physical copy of `primary`, and is connected to the same database. */
bool bs_standby_check_origin(bs_pg *standby, bs_pg *primary, bs_error *err);

/* A test that a server passes once it holds everything that was committed when the target was set.
 * One of the bs_replay_target_of functions sets it. Free it even if that fails. */
typedef struct {
    /* The caller sets how long the server may take, and zeroes the rest. */
    int64_t max_lag_ms;
    int64_t deadline_ms;
    bs_buffer query;            /* empty for a target that every server meets */
    const char *cause, *remedy; /* the error to give at the deadline */
} bs_replay_target;

/* Sets the target for a standby of this primary. */
bool bs_replay_target_of_replica(bs_replay_target *target, bs_pg *primary, bs_error *err);
/* Sets the target for a standby whose primary we cannot ask. */
bool bs_replay_target_of_standby(bs_replay_target *target, bs_pg *standby, bs_error *err);
/* Sets the target for a subscriber: each subscription must get a new keepalive from its publisher.
 * `subscriptions` has their OIDs, comma-separated, and may be empty. With `again`, a keepalive
 * counts only if the same apply worker has had one before. */
bool bs_replay_target_of_subscriber(bs_replay_target *target, bs_pg *subscriber,
                                    const char *subscriptions, bool again, bs_error *err);
void bs_replay_target_free(bs_replay_target *target);

/* Asks the server once, and sets `met`. Fails if the target is not met and its time is up. */
bool bs_replay_target_test(const bs_replay_target *target, bs_pg *pg, bool *met, bs_error *err);

enum { BS_REPLAY_POLL_MS = 20 };

#endif
