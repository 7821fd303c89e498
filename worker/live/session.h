/* One stretch of work on one filter, on one thread at a time. A session owns the connection to
 * Redis, the deadline, the lease if it takes one, and the unsettled mark. That mark is a field of
 * the state, and says that the live filter may lack members. */
#ifndef BS_LIVE_SESSION_H
#define BS_LIVE_SESSION_H

#include "filter/spec.h"

typedef struct {
    const bs_spec *spec;
    bs_context context;
    bs_waiter waiter;
    bs_store *store;
    bs_lease *lease;    /* NULL until it is taken */
    bs_redis_view view; /* what we last read from Redis, with our own changes to the state */
    int64_t started_ms; /* since the epoch */
    int64_t cleanup_ms; /* how long Redis is still waited for after a stop */
    bool marked;        /* this session has set the unsettled mark in Redis */
    bool unsettled;     /* the live filter may lack members because of us */
    /* The members' Java type, if a lookup has had to ask PostgreSQL for it; otherwise unset. */
    bs_type column_type;
} bs_session;

/* Borrows spec and `stop`, which may be NULL. Connects to nothing yet. */
bs_session *bs_session_new(const bs_spec *spec, bs_observer observer, const atomic_bool *stop,
                           bs_error *err);
/* Gives back the lease. Accepts NULL. */
void bs_session_free(bs_session *session);

/* For a rebuild that parks: suspending leaves the session's connection to other filters, and
 * resuming gets one back. Nothing renews the lease in between. */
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

/* Reads `view` afresh. `shards` is the number of shards to assume if no live filter tells it. */
bool bs_session_read_view(bs_session *session, uint32_t shards, bs_error *err);

/* Sets the unsettled mark in Redis, or takes back the one that this session has set. A swap, or a
 * follower's clearing of bits, can undo an add whose row is yet to come. Set the mark before such a
 * step, so that if we die, the next worker repairs the filter. */
bool bs_session_mark(bs_session *session, bool marked, bs_error *err);
/* Pass true just before such a step is sent, and false once the members that it lost are back. In
 * between, the session goes on past its deadline, and for a moment past a request to stop. This
 * writes nothing to Redis. */
void bs_session_set_unsettled(bs_session *session, bool unsettled);

/* Writes the state of a successful rebuild, which clears the unsettled mark. `built` has the
 * rebuild's figures, and the session adds the times, the digests and the generation. It writes even
 * if the deadline has passed, since the swap has happened. */
bool bs_session_record_success(bs_session *session, bs_state built, bs_error *err);
/* Writes `view.state` to Redis. */
bool bs_session_save(bs_session *session, bs_error *err);
/* Records a follower's count of rows. Pass `progressed` if it has just applied changes, or found
 * none to apply. */
bool bs_session_record_following(bs_session *session, uint64_t rows, bool progressed,
                                 bs_error *err);
/* Records a failed rebuild in the state, if Redis can still be written. Takes back the unsettled
 * mark if no step that can lose members was sent. `guard` names the guard that refused, or is NULL,
 * and `rows` is what the refused scan found. `lacked_members` says whether the live filter may have
 * lacked members before this session began. */
void bs_session_record_failure(bs_session *session, const bs_error *failure, const char *guard,
                               uint64_t rows, bool lacked_members);

#endif
