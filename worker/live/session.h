/* One stretch of work on one filter, on one thread at a time. A session owns the connection to
 * Redis, the deadline, the lease if it takes one, and the mark that says that a swap has not
 * settled. */
#ifndef BS_LIVE_SESSION_H
#define BS_LIVE_SESSION_H

#include "filter/spec.h"

typedef struct {
    const bs_spec *spec;
    bs_context context;
    bs_waiter waiter;
    bs_store *store;
    bs_lease *lease;    /* NULL until it is taken */
    bs_redis_view view; /* as it was last read, and the state as it was last recorded */
    int64_t started_ms; /* since the epoch */
    int64_t cleanup_ms; /* how long Redis is still waited for after a stop */
    bool marked;        /* we have made the state say "unsettled" */
    bool unsettled;     /* the live filter may lack members because of us */
} bs_session;

/* Borrows spec and `stop`, which may be NULL. Connects to nothing yet. */
bs_session *bs_session_new(const bs_spec *spec, bs_observer observer, const atomic_bool *stop,
                           bs_error *err);
/* Gives back the lease. Accepts NULL. */
void bs_session_free(bs_session *session);

/* Between these two, its connection serves others, and nothing renews its lease. */
void bs_session_suspend(bs_session *session);
void bs_session_resume(bs_session *session);

/* Marks the start of a phase, whose name is static text. Fails if the work should end. */
bool bs_session_enter(bs_session *session, const char *phase, bs_error *err);


typedef enum {
    BS_LEASE_TO_REBUILD,
    BS_LEASE_TO_RECHECK,
    /* A person has asked for a rebuild. If a follower holds the lease, it is asked to hand it over.
     * The session waits for that, or for the end of another worker's recheck. */
    BS_LEASE_ON_DEMAND,
} bs_lease_purpose;

/* Fails with BS_ERR_BUSY if another worker holds the lease. */
bool bs_session_take_lease(bs_session *session, bs_lease_purpose purpose, bs_error *err);

/* Reads the view. `shards` is how many keys to look at if no filter is there to say. */
bool bs_session_read_view(bs_session *session, uint32_t shards, bs_error *err);

/* A swap or a clear can undo an add whose row is yet to come. The mark goes into the state before
 * such a step, so that if we die, the next worker repairs the filter. */
bool bs_session_mark(bs_session *session, bool marked, bs_error *err);
/* True from when such a step is sent until its losses are put back. For that long, the session
 * goes on past its deadline, and for a moment past a request to stop. */
void bs_session_set_unsettled(bs_session *session, bool unsettled);

/* `built` has what the rebuild found, and the session adds the rest. Clears the mark too. A swap
 * that has happened is recorded even if the time is up. */
bool bs_session_record_success(bs_session *session, bs_state built, bs_error *err);
/* Writes the state as the view has it. */
bool bs_session_save(bs_session *session, bs_error *err);
/* For a follower. `progressed`: it has just applied changes, or found none to apply. */
bool bs_session_record_following(bs_session *session, uint64_t rows, bool progressed,
                                 bs_error *err);
/* As far as Redis allows. Takes the mark back if nothing came of it. `guard` is the one that
 * refused a scan of so many `rows`, or NULL. `lacked_members`: the live filter was, before this session.
 */
void bs_session_record_failure(bs_session *session, const bs_error *failure, const char *guard,
                               uint64_t rows, bool lacked_members);

#endif
