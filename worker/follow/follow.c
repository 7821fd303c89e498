#include "follow/follow.h"

#include "rebuild/publish.h"
#include "store/shadow_bits.h"
#include "store/witness.h"

enum {
    /* Redis clears this many in a few milliseconds, for which writers wait. */
    BITS_PER_FENCE = 2048,
    /* Between two fences, writers get this many times the time that the first held them. */
    REST_PER_FENCE = 3,
    POLL_MS = 250,
    HEAL_MS = 20,
    HANDOVER_MS = 1000,
};

typedef struct {
    bs_session *session;
    bs_capture *capture;
    const bs_row_capture *rows; /* the side of the capture that has the change stream */
    bs_target *target;
    uint64_t witnesses[BS_WITNESSES];
    size_t witness_count;
    int64_t cleared_ms; /* when bits were last cleared */
    const char *ending; /* static text: why following is to end in good order; or NULL */
    bool wanted;        /* another worker has asked for the lease */
    bool progressed;    /* in the last interval, it cleared bits or had none to clear */
    bool stalled;       /* a warning has said that deleted members linger */
} follower;

/* Behind the fence every committed row is counted and no other is on its way, so a bit whose
 * counter is zero belongs to nobody. */
static bool clear_bits(void *owner, bool *done, bs_error *err)
{
    const bs_target *target = owner;
    const uint64_t *indexes;

    if (!bs_counting_filter_apply_removals(target->counts, err))
        return false;

    const size_t count = bs_counting_filter_clearable(target->counts, BITS_PER_FENCE, &indexes);
    if (!bs_shadow_clear_bits(target->shadow, indexes, count, done, err))
        return false;
    if (*done)
        bs_counting_filter_cleared(target->counts, count);
    return true;
}

/* Witnesses are set bits by which a worker recognises our filter (store/witness.h). If we cleared
 * them without naming others, the filter would pass for one that was evicted and made anew. */
static bool renew_witnesses(follower *self, bs_error *err)
{
    bs_published published = self->target->shadow->published;

    if (!self->session->store->storage->recognise)
        return true;
    if (!bs_counting_filter_renew_witnesses(self->target->counts, self->witnesses, BS_WITNESSES,
                                            &self->witness_count))
        return true;
    bs_witnesses_name(self->witnesses, self->witness_count, &published);
    return bs_state_write_published(self->session->lease, &published, err);
}

/* Clears the bits that no member needs, one fence at a time, until none is left or `end_ms` has
 * come. */
static bool clear_until(follower *self, int64_t end_ms, bs_error *err)
{
    bs_session *session = self->session;
    const uint64_t *indexes;
    bool done;

    self->progressed = bs_counting_filter_clearable(self->target->counts, 1, &indexes) == 0;
    while (bs_counting_filter_clearable(self->target->counts, 1, &indexes) > 0
           && !bs_context_is_stopping(&session->context)) {
        bs_session_set_unsettled(session, true);
        if (!bs_session_mark(session, true, err)
            || !bs_capture_try_fence(self->capture, clear_bits, self->target, &done, err)
            || !renew_witnesses(self, err))
            return false;
        self->cleared_ms = bs_clock_ms();
        self->progressed |= done;
        if (!done || self->cleared_ms >= end_ms)
            break;
        if (!bs_wait_sleep(&session->waiter,
                           REST_PER_FENCE * (self->cleared_ms - self->capture->fenced_ms), err))
            return false;
    }
    return true;
}

static bool warn_once_of_stall(follower *self, const bs_condition *condition, bs_error *err)
{
    const bool was_stalled = self->stalled;

    self->stalled = condition->troubles[BS_TROUBLE_STALLED] && !self->progressed;
    if (self->stalled == was_stalled)
        return true;
    if (!self->stalled) {
        bs_context_log(&self->session->context, BS_INFO, "deleted members are forgotten again");
        return true;
    }
    if (!bs_capture_diagnose(self->capture, err))
        return false;
    bs_context_log(&self->session->context, BS_WARNING,
                   "deleted members linger, as there is no moment to clear their bits: %s; "
                   "shorten the write transactions, or raise `max_pause`",
                   self->capture->blocker);
    return true;
}

/* Fails unless the live filter is still the one that we published. */
static bool check_condition(follower *self, bs_error *err)
{
    bs_session *session = self->session;
    const bs_shape *ours = &self->target->layout.shape;
    bs_redis_view now;
    const bs_shape *live = &now.live.shape;
    bs_assessment found;
    const bs_condition *condition = &found.condition;

    if (!bs_redis_view_read(session->store, ours->shards, &now, err))
        return false;

    /* An older state has come back together with an older filter, as from a backup. */
    const bool went_back = now.state.generation > 0
                           && (now.state.generation != session->view.state.generation
                               || now.state.followed_ms != session->view.state.followed_ms);
    if (went_back
        || (live->bits != 0 && (live->bits != ours->bits || live->hashes != ours->hashes)))
        now.live.state = BS_LIVE_PARTIAL;
    now.state = session->view.state;
    if (!bs_assess_followed(session, &now, &found, err))
        return false;
    if (condition->may_lack_members) {
        *err = condition->error;
        return false;
    }
    if (condition->work == BS_WORK_REBUILD)
        self->ending = condition->reason;
    return warn_once_of_stall(self, condition, err);
}

/* Sets `ending` if following should stop for a reason that lies outside the filter. */
static bool check_for_ending(follower *self, bs_error *err)
{
    const bs_session *session = self->session;
    const bs_schedule *schedule = session->spec->schedule;

    if (!bs_lease_offer(session->lease, &self->wanted, err))
        return false;
    if (bs_context_is_stopping(&session->context))
        self->ending = "asked to stop";
    else if (self->wanted)
        self->ending = "another worker wants to rebuild the filter";
    else if (schedule && bs_schedule_next_ms(schedule, session->started_ms) <= bs_clock_wall_ms())
        self->ending = "a rebuild is scheduled";
    return true;
}

/* Sleeps until the next interval. Clearing a bit can undo an add whose row is still to come. That
 * row arrives within `grace`, so for that long after a clear we drain often, to set the bit again
 * soon. */
static bool rest_until(follower *self, int64_t end_ms, bs_error *err)
{
    bs_session *session = self->session;

    while (check_for_ending(self, err) && self->rows->stream->renew(self->capture, err)) {
        const int64_t now_ms = bs_clock_ms();
        const bool healing =
            session->unsettled && now_ms - self->cleared_ms < session->spec->capture.grace_ms;
        const int64_t nap_ms = healing ? HEAL_MS : POLL_MS;

        if (self->ending || now_ms >= end_ms)
            return true;
        if (!bs_wait_sleep(&session->waiter, end_ms - now_ms < nap_ms ? end_ms - now_ms : nap_ms,
                           err)
            || (healing && !bs_capture_drain(self->capture, err)))
            return false;
    }
    return false;
}

static bool record(const follower *self, bs_error *err)
{
    return bs_session_record_following(
        self->session, bs_counting_filter_members(self->target->counts), self->progressed, err);
}

static bool follow_one_interval(follower *self, bs_error *err)
{
    const int64_t end_ms = bs_clock_ms() + self->session->spec->follow_ms;

    return check_condition(self, err) && self->rows->drain_to_now(self->capture, err)
           && bs_counting_filter_apply_removals(self->target->counts, err)
           && renew_witnesses(self, err) && clear_until(self, end_ms, err)
           && self->rows->stream->prune(self->capture, err) && record(self, err)
           && rest_until(self, end_ms, err);
}

/* Stores a mark of the source as it is now. Without it, the next recheck would read every row that
 * has changed since the rebuild. */
static bool leave_mark(follower *self, bs_error *err)
{
    bs_session *session = self->session;
    BS_SCOPED(bs_buffer) mark = {0};

    return bs_source_take_mark(self->capture->source, &mark, err)
           && self->rows->drain_to_now(self->capture, err)
           && bs_recheck_start_from(session, &self->target->layout, &mark,
                                    &session->view.state.recheck, err)
           && bs_session_save(session, err);
}

static bool follow(follower *self, bs_error *err)
{
    if (!check_for_ending(self, err))
        return false;
    while (!self->ending)
        if (!follow_one_interval(self, err))
            return false;
    if (self->session->unsettled && !bs_publish_settle(self->target, self->capture, err))
        return false;
    return record(self, err) && bs_session_mark(self->session, false, err)
           && (bs_context_is_stopping(&self->session->context) || leave_mark(self, err));
}

void bs_follow(bs_rebuild *rebuild)
{
    bs_session *session = rebuild->session;
    follower self = {.session = session,
                     .capture = rebuild->capture,
                     .rows = session->spec->capture.kind->rows,
                     .target = rebuild->target,
                     .progressed = true};
    bs_error err = {0};

    session->context.timeout_ms = 0;
    bs_context_log(&session->context, BS_INFO, "following changes every %g s",
                   (double)session->spec->follow_ms / 1000);
    if (follow(&self, &err))
        bs_context_log(&session->context, BS_INFO, "stopped following: %s", self.ending);
    else if (err.kind != BS_ERR_CANCELLED || session->unsettled)
        bs_context_log(&session->context, BS_WARNING,
                       "stopped following until the next rebuild: %s", err.cause);

    bs_rebuild_close(rebuild);
    if (self.wanted)
        bs_sleep_ms(HANDOVER_MS);
}
