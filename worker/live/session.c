#include "live/session.h"

#include <stdio.h>
#include <stdlib.h>

#include "filter/digest.h"

enum { SETTLE_AFTER_STOP_MS = 3000, CLEANUP_MS = 1500, HANDOVER_POLL_MS = 20 };
enum { PROGRESS_EVERY_MS = 2000 };

/* Redis's own timeouts bound this wait, so the deadline is left out of it. */
static bool may_wait_for_redis(void *owner, bs_error *err)
{
    bs_session *session = owner;

    return bs_context_check_stop(&session->context, session->cleanup_ms, err);
}

static void use_connection(bs_session *session)
{
    bs_store_reconnect(session->store);
    bs_redis_set_interrupt(session->store->redis,
                           (bs_redis_interrupt){may_wait_for_redis, session});
}

bs_session *bs_session_new(const bs_spec *spec, bs_observer observer, const atomic_bool *stop,
                           bs_error *err)
{
    bs_session *session = bs_alloc(1, sizeof *session, err);

    if (!session)
        return NULL;
    session->spec = spec;
    session->started_ms = bs_clock_wall_ms();
    session->context = (bs_context){.observer = observer,
                                    .stop = stop,
                                    .timeout_ms = spec->timeout_ms,
                                    .started_ms = bs_clock_ms(),
                                    .phase.name = "lease"};
    session->waiter.context = &session->context;
    session->store = bs_store_new(&spec->redis, spec->key, spec->format, &session->waiter, err);
    if (!session->store) {
        free(session);
        return NULL;
    }
    session->store->loses_bits = spec->format->exact || spec->follow_ms > 0;
    use_connection(session);
    return session;
}

void bs_session_free(bs_session *session)
{
    if (!session)
        return;
    bs_lease_release(session->lease);
    bs_store_free(session->store);
    free(session);
}

void bs_session_suspend(bs_session *session)
{
    bs_connection_lend(&session->store->connection, &session->spec->redis);
    use_connection(session);
}

void bs_session_resume(bs_session *session)
{
    bs_connection_reclaim(&session->store->connection);
    use_connection(session);
}

bool bs_session_enter(bs_session *session, const char *phase, bs_error *err)
{
    bs_context_enter(&session->context, phase);
    return bs_wait_tick(&session->waiter, NULL, err);
}

bool bs_session_take_lease(bs_session *session, bs_lease_purpose purpose, bs_error *err)
{
    session->cleanup_ms = CLEANUP_MS;
    for (bool waiting = false;; waiting = true) {
        bool coming;

        session->lease = bs_lease_take(session->store, session->spec->lease_ms,
                                       purpose == BS_LEASE_TO_RECHECK, err);
        if (session->lease || err->kind != BS_ERR_BUSY || purpose != BS_LEASE_ON_DEMAND)
            return session->lease != NULL;
        if (!bs_lease_ask(session->store, &coming, err))
            return false;
        /* If a second daemon gets in first, it hands over in its turn, after its own rebuild. */
        if (!coming && !waiting)
            return false; /* still busy */
        if (!bs_wait_sleep(&session->waiter, HANDOVER_POLL_MS, err))
            return false;
    }
}

bool bs_session_read_view(bs_session *session, uint32_t shards, bs_error *err)
{
    return bs_redis_view_read(session->store, shards, &session->view, err);
}

/* The view may hold an earlier worker's unsettled mark. That is written back, since only a
 * successful rebuild may clear it. */
bool bs_session_save(bs_session *session, bs_error *err)
{
    bs_state state = session->view.state;

    state.unsettled |= session->marked;
    return bs_state_write(session->lease, &state, err);
}

bool bs_session_mark(bs_session *session, bool marked, bs_error *err)
{
    if (session->marked == marked)
        return true;
    session->marked = marked;
    return marked ? bs_state_mark(session->lease, err) : bs_session_save(session, err);
}

/* Giving up on settling would lose members, so it gets all that its own waits can take. */
void bs_session_set_unsettled(bs_session *session, bool unsettled)
{
    const bs_spec *spec = session->spec;

    session->unsettled = unsettled;
    session->context.stop_delay_ms = unsettled ? SETTLE_AFTER_STOP_MS : 0;
    session->context.overtime_ms = unsettled ? spec->capture.longest_ms - spec->timeout_ms : 0;
}

bool bs_session_record_success(bs_session *session, bs_state built, bs_error *err)
{
    bs_context_enter(&session->context, "record");
    built.generation = session->view.state.generation + 1;
    built.started_ms = session->started_ms;
    built.finished_ms = bs_clock_wall_ms();
    built.settings = bs_settings_digest(session->spec);
    built.selection = bs_selection_digest(session->spec);
    /* We record the nodes as they were when the rebuild began, so that a failover since then makes
     * the filter due again. */
    built.nodes = bs_nodes_digest_of(&session->view.nodes);
    session->view.state = built;
    session->marked = false;
    return bs_session_save(session, err);
}

bool bs_session_record_following(bs_session *session, uint64_t rows, bool progressed, bs_error *err)
{
    bs_state *state = &session->view.state;
    const int64_t now_ms = bs_clock_wall_ms();

    if (progressed && llabs(now_ms - state->followed_ms) >= PROGRESS_EVERY_MS)
        state->followed_ms = now_ms;
    else if (state->rows == (int64_t)rows)
        return true;
    state->rows = (int64_t)rows;
    return bs_session_save(session, err);
}

void bs_session_record_failure(bs_session *session, const bs_error *failure, const char *guard,
                               uint64_t rows, bool lacked_members)
{
    bs_state state;
    bs_error ignored;

    if (!session->lease)
        return;
    if (!session->unsettled)
        (void)bs_session_mark(session, false, &ignored);
    if (failure->kind == BS_ERR_BUSY || failure->kind == BS_ERR_CANCELLED
        || !bs_state_read(session->store, &state, &ignored))
        return;
    state.unsettled |= session->unsettled;
    state.failures.count++;
    state.failures.lacked_members = lacked_members || session->unsettled;
    state.failures.refused = guard != NULL;
    state.failures.version_at_ms = state.failures.at_ms = bs_clock_wall_ms();
    state.failures.version = BS_VERSION_NUMBER;
    state.failures.settings = bs_settings_digest(session->spec);
    memcpy(state.failures.error, failure->cause, sizeof state.failures.error);
    memcpy(state.failures.remedy, failure->remedy, sizeof state.failures.remedy);
    if (guard) {
        (void)snprintf(state.failures.guard, sizeof state.failures.guard, "%s", guard);
        state.failures.refused_rows = (int64_t)rows;
    }
    (void)bs_state_write(session->lease, &state, &ignored);
}
