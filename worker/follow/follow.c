/* After a rebuild, keeps its capture open and applies each change to the live filter. A counter for
 * each bit, in our own memory, tells when no member needs that bit any more. */
#include "base/clock.h"
#include "rebuild/run.h"
#include "store/handover.h"
#include "store/witness.h"

enum {
    /* Redis clears this many in a few milliseconds, for which writers wait. */
    BITS_PER_FENCE = 2048,
    /* Between two fences, writers get this many times the time that the first held them. */
    REST_PER_FENCE = 3,
    LOOK_AROUND_MS = 250,
    HEAL_MS = 20,
    HANDOVER_MS = 1000,
};

typedef struct {
    bs_run *run;
    bs_capture_sink sink;
    bs_state state;     /* as Redis has it */
    int64_t fenced_ms;  /* when the last fence went up */
    int64_t cleared_ms; /* when bits were last cleared */
    const char *ending; /* static text: why following is to end in good order; or NULL */
    bool wanted;        /* by another worker */
} follower;

static bool count_in(void *context, const bs_hash *hashes, size_t count, bs_error *err)
{
    bs_run *run = context;
    bool is_fresh[BS_HASH_BATCH];
    bs_hash fresh[BS_HASH_BATCH];
    size_t kept = 0;

    bs_counting_filter_add(run->ledger, hashes, count, is_fresh);
    for (size_t i = 0; i < count; i++)
        if (is_fresh[i])
            fresh[kept++] = hashes[i];
    return kept == 0 || bs_shadow_add(run->stage, fresh, kept, err);
}

static bool take_added(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_run *run = context;

    return bs_layout_hash(&run->layout, members, count, (bs_hash_sink){count_in, run}, err);
}

static bool limit_clearing(void *context, int64_t ms, bs_error *err)
{
    follower *self = context;

    self->fenced_ms = bs_clock_ms();
    return bs_shadow_set_deadline(self->run->stage, ms, err);
}

/* Behind the fence every committed row is counted and no other is on its way, so a bit whose
 * counter is zero belongs to nobody. */
static bool clear_bits(void *context, bool *done, bs_error *err)
{
    const follower *self = context;
    bs_run *run = self->run;
    const uint64_t *indexes;

    if (!bs_counting_filter_balance(run->ledger, err))
        return false;

    const size_t count = bs_counting_filter_vacant(run->ledger, BITS_PER_FENCE, &indexes);
    if (!bs_shadow_clear(run->stage, indexes, count, done, err))
        return false;
    if (*done)
        bs_counting_filter_cleared(run->ledger, count);
    return true;
}

static bool write_state(follower *self, bs_error *err)
{
    const bs_run *run = self->run;
    const int64_t rows = (int64_t)bs_counting_filter_members(run->ledger);

    if (self->state.rows == rows && self->state.unsettled == run->unsettled)
        return true;
    self->state.rows = rows;
    self->state.unsettled = run->unsettled;
    return bs_state_write(run->lease, &self->state, err);
}

/* Without its witnesses, our own filter would pass for one that was evicted and made anew. */
static bool keep_witnesses(follower *self, bs_error *err)
{
    const bs_run *run = self->run;
    const uint64_t *offsets;
    size_t count;

    if (run->layout.format->storage == BS_STORAGE_NATIVE
        || !bs_counting_filter_renew_witnesses(run->ledger, &offsets, &count))
        return true;
    bs_witnesses_name(offsets, count, &self->state.imprint);
    return bs_state_write_imprint(run->lease, &self->state, err);
}

static bool clear_until(follower *self, int64_t end_ms, bs_error *err)
{
    bs_run *run = self->run;
    const bs_fenced_work work = {.limit = limit_clearing, .run = clear_bits, .context = self};
    const uint64_t *indexes;
    bool done;

    while (bs_counting_filter_vacant(run->ledger, 1, &indexes) > 0 && !bs_run_is_stopping(run)) {
        /* Like a swap, a clear can undo an add whose row is yet to come. Should we die before we
         * see that row, the mark makes the next worker rebuild. */
        bs_run_set_unsettled(run, true);
        if ((!self->state.unsettled && !write_state(self, err))
            || !bs_capture_try_fence(run->capture, &self->sink, &work, &done, err)
            || !keep_witnesses(self, err))
            return false;
        self->cleared_ms = bs_clock_ms();
        if (!done || self->cleared_ms >= end_ms)
            break;
        if (!bs_wait_sleep(&run->waiter, REST_PER_FENCE * (self->cleared_ms - self->fenced_ms),
                           err))
            return false;
    }
    return true;
}

static bool has_outgrown(const bs_run *run)
{
    const bs_format *format = run->layout.format;

    return run->spec->capacity == 0 && !format->exact && !format->fixed_shape
           && bs_counting_filter_members(run->ledger) > run->layout.shape.capacity;
}

/* Fails unless the live filter is still the one that we published. */
static bool check_live(follower *self, bs_error *err)
{
    bs_run *run = self->run;
    const bs_shape *ours = &run->layout.shape;
    const bs_live *live = &run->survey.live;

    if (!bs_survey_read(run->redis, run->spec, ours->shards, &run->survey, err))
        return false;
    if (bs_nodes_digest(&run->survey.nodes) != self->state.servers)
        return bs_fail(err, BS_ERR_FAILED, "", "Redis restarted or failed over");
    if (live->state != BS_LIVE_WHOLE || live->bytes < (uint64_t)self->state.bytes
        || (live->shape.bits != 0
            && (live->shape.bits != ours->bits || live->shape.hashes != ours->hashes)))
        return bs_fail(err, BS_ERR_FAILED, "", "the live filter is missing or was replaced");
    return true;
}

static bool look_around(follower *self, bs_error *err)
{
    const bs_run *run = self->run;
    const bs_schedule *schedule = run->spec->schedule;

    if (!bs_handover_offer(run->lease, &self->wanted, err))
        return false;
    if (bs_run_is_stopping(run))
        self->ending = "asked to stop";
    else if (self->wanted)
        self->ending = "another worker wants to rebuild the filter";
    else if (has_outgrown(run))
        self->ending = "the set has outgrown the filter";
    else if (schedule && bs_schedule_next_ms(schedule, run->started_ms) <= bs_clock_wall_ms())
        self->ending = "a rebuild is scheduled";
    return true;
}

/* An add that a clear has undone has its INSERT within `grace`, so for that long we drain often. */
static bool rest_until(follower *self, int64_t end_ms, bs_error *err)
{
    bs_run *run = self->run;

    while (look_around(self, err) && bs_capture_renew(run->capture, err)) {
        const int64_t now_ms = bs_clock_ms();
        const bool healing =
            run->unsettled && now_ms - self->cleared_ms < run->spec->capture.grace_ms;
        const int64_t nap_ms = healing ? HEAL_MS : LOOK_AROUND_MS;

        if (self->ending || now_ms >= end_ms)
            return true;
        if (!bs_wait_sleep(&run->waiter, end_ms - now_ms < nap_ms ? end_ms - now_ms : nap_ms, err)
            || (healing && !bs_capture_drain(run->capture, &self->sink, err)))
            return false;
    }
    return false;
}

static bool follow_one_interval(follower *self, bs_error *err)
{
    bs_run *run = self->run;
    const int64_t end_ms = bs_clock_ms() + run->spec->follow_ms;

    return check_live(self, err) && bs_capture_sweep(run->capture, &self->sink, err)
           && bs_counting_filter_balance(run->ledger, err) && keep_witnesses(self, err)
           && clear_until(self, end_ms, err) && bs_capture_tidy(run->capture, err)
           && write_state(self, err) && rest_until(self, end_ms, err);
}

static bool follow(follower *self, bs_error *err)
{
    bs_run *run = self->run;

    if (!bs_state_read(run->redis, run->spec->key, &self->state, err) || !look_around(self, err))
        return false;
    while (!self->ending)
        if (!follow_one_interval(self, err))
            return false;
    if (run->unsettled && !bs_capture_settle(run->capture, &self->sink, err))
        return false;
    bs_run_set_unsettled(run, false);
    return write_state(self, err);
}

void bs_run_follow(bs_run *run)
{
    follower self = {.run = run, .sink = bs_run_sink(run)};
    bs_error err = {0};

    /* From here on, the counters say which bits are set. */
    self.sink.members = take_added;
    bs_image_free(run->image);
    run->image = NULL;
    run->context.timeout_ms = 0;

    bs_context_log(&run->context, BS_INFO, "following changes every %g s",
                   (double)run->spec->follow_ms / 1000);
    if (follow(&self, &err))
        bs_context_log(&run->context, BS_INFO, "stopped following: %s", self.ending);
    else if (err.kind != BS_ERR_CANCELLED || run->unsettled)
        bs_context_log(&run->context, BS_WARNING, "stopped following until the next rebuild: %s",
                       err.cause);

    bs_run_free(run);
    if (self.wanted)
        bs_sleep_ms(HANDOVER_MS);
}
