#include "rebuild/rebuild.h"

#include <math.h>
#include <stdio.h>

#include "filter/digest.h"
#include "rebuild/compare.h"
#include "rebuild/publish.h"
#include "rebuild/scan.h"
#include "runtime/label.h"

/* Only a filter up to this size parks. The scan of a larger one could take so long that other
 * parked rebuilds miss their time. */
enum { MOST_PARKED_BYTES = 256 << 10 };
/* Under `follow`, a rebuild that waits rests this many times as long as its last recheck took. */
enum { FOLLOWING_REST = 4 };

/* A rebuild asks under the lease, since another worker may just have done the job. */
static bool ask_if_due(bs_rebuild *self, bs_error *err)
{
    bs_condition *condition = &self->condition;
    bs_assessment assessment;

    if (!bs_assess(self->session, self->options.to_follow, &assessment, err))
        return false;
    *condition = assessment.condition;
    if (self->options.forced || self->options.dry_run) {
        condition->work = BS_WORK_REBUILD;
        condition->reason = "on demand";
        condition->repeats = 0;
        condition->only_to_follow = false;
    }
    if (self->options.claim)
        self->options.claim->needs_follower = condition->only_to_follow;
    self->finished = condition->work != BS_WORK_REBUILD;
    return true;
}

static bool take_lease(bs_rebuild *self, bs_error *err)
{
    return bs_session_enter(self->session, "lease", err)
           && bs_session_take_lease(
               self->session, self->options.forced ? BS_LEASE_ON_DEMAND : BS_LEASE_TO_REBUILD, err);
}

static bool open_source(bs_rebuild *self, bs_error *err)
{
    bs_session *session = self->session;

    /* Following needs the scan's snapshot, and only a primary's tells what was open. */
    self->source = bs_source_connect(
        &session->spec->source, self->options.to_follow ? BS_SOURCE_NO_REPLICA : BS_SOURCE_AS_SET,
        &session->waiter, err);
    self->admission = (bs_admission){self->options.claim, session, self->options.to_follow,
                                     .source = self->source};
    return self->source && bs_admit_source(&self->admission, err);
}

static bool make_plan(bs_rebuild *self, bs_error *err)
{
    return bs_session_enter(self->session, "plan", err) && open_source(self, err)
           && bs_plan_make(&self->plan, self->session, self->source, self->options.allow, err);
}

static bool accept_plan(bs_rebuild *self, bs_error *err)
{
    return bs_plan_is_accepted(&self->plan, err)
           && bs_admit_plan(&self->admission, &self->plan, err);
}

/* Guesses from the counts alone whether the live filter has lost most of its members. The scan,
 * which would tell for sure, is still to come. */
static bool seems_lost(bs_rebuild *self)
{
    bs_plan *plan = &self->plan;
    bs_session *session = self->session;
    uint64_t rows = (uint64_t)session->view.state.rows;
    bs_error ignored;

    if (session->view.live.state != BS_LIVE_WHOLE)
        return true;
    return !bs_contents_is_intact(&plan->contents) && bs_plan_count_live(plan, session, &ignored)
           && (rows > 0 || bs_source_estimate(self->source, &rows, &ignored))
           && plan->live.members < (double)rows / 2;
}

/* If the capture is broken, as when its trigger is missing, the rebuild normally fails. But a lost
 * filter cannot wait for someone to mend that, and a dry run captures nothing. Those two fall back
 * on `reread`, which needs only SELECT. */
static bool open_capture(bs_rebuild *self, bs_error *err)
{
    bs_session *session = self->session;

    if (!bs_session_enter(session, "capture", err))
        return false;
    self->capture = bs_capture_open(&session->spec->capture, self->source, &session->waiter, err);
    if (self->capture || err->kind != BS_ERR_FAILED || !(self->options.dry_run || seems_lost(self)))
        return self->capture != NULL;
    bs_context_log(&session->context, BS_WARNING, "%s: %s; %s",
                   self->options.dry_run ? "a rebuild would fail"
                                         : "the filter is missing, so it is built as under "
                                           "`capture: reread`, but later rebuilds will fail",
                   err->cause, err->remedy);
    self->fallback = session->spec->capture;
    self->fallback.kind = bs_capture_kind_find("reread");
    self->fallback.removals = self->admission.to_follow = false;
    self->capture = bs_capture_open(&self->fallback, self->source, &session->waiter, err);
    return self->capture != NULL;
}

/* A rebuild can wait minutes for an open transaction, and holds the lease all that time, so no
 * other worker can recheck or follow the filter. The rebuild therefore makes the rechecks itself.
 * If one fails, the rebuild goes on. */
static bool recheck_while_waiting(void *owner, bs_error *err)
{
    bs_rebuild *self = owner;
    bs_session *session = self->session;
    const bs_spec *spec = session->spec;
    const bs_redis_view *view = &session->view;
    const int64_t waited_ms = (session->waiter.idle_us - self->idle_at_recheck_us) / 1000;
    const bool is_due =
        spec->follow_ms > 0
            ? waited_ms >= spec->follow_ms
                  && waited_ms >= FOLLOWING_REST * view->state.recheck.cost_us / 1000
            : spec->recheck_ms > 0 && waited_ms >= bs_recheck_interval_ms(spec, &view->state)
                  && waited_ms > 2 * spec->capture.grace_ms;
    bs_error failure;

    if (!is_due || !bs_live_takes_adds(&view->live, spec->format)
        || !bs_state_is_of(&view->state, spec))
        return true;
    if (!bs_recheck_run_beside(session, self->source, &self->recheck, &failure))
        bs_context_log(&session->context, BS_DEBUG, "a recheck failed: %s", failure.cause);
    self->idle_at_recheck_us = session->waiter.idle_us;
    return bs_wait_tick(&session->waiter, NULL, err);
}

static bool begin_capture(bs_rebuild *self, bs_error *err)
{
    bs_lease *lease = self->session->lease;

    if (!bs_lease_widen(lease, self->plan.layout.shape.shards, err) || !open_capture(self, err))
        return false;
    self->capture->while_waiting = recheck_while_waiting;
    self->capture->waiting_owner = self;
    return bs_capture_begin(self->capture, lease,
                            bs_plan_is_lifted(&self->plan, BS_GUARD_OVERWRITE), err);
}

/* Nothing renews the lease of a parked rebuild, so it parks only if the wait for `grace` and for a
 * free thread fits well within the lease. */
static bool park_if_small(bs_rebuild *self, bs_error *err)
{
    bs_session *session = self->session;
    const bs_spec *spec = session->spec;

    (void)err;
    self->resume_from_ms = self->capture->scan_from_ms;
    self->resume_by_ms = self->resume_from_ms + spec->lease_ms / 4;
    self->parked = self->options.may_park && self->resume_from_ms > bs_clock_ms()
                   && spec->capture.grace_ms <= spec->lease_ms / 3
                   && bs_planned_bytes(&self->plan, &session->view.live) <= MOST_PARKED_BYTES;
    if (self->parked) {
        bs_source_suspend(self->source);
        bs_session_suspend(session);
    }
    return true;
}

static bool unpark(bs_rebuild *self, bs_error *err)
{
    if (!self->parked)
        return true;
    self->parked = false;
    bs_session_resume(self->session);
    return bs_wait_tick(&self->session->waiter, NULL, err) && bs_source_resume(self->source, err);
}

static bool scan(bs_rebuild *self, bs_error *err)
{
    return bs_capture_prepare_scan(self->capture, err)
           && bs_session_enter(self->session, "scan", err)
           && bs_scan_to_target(self->session, &self->admission, self->capture, &self->plan,
                                &self->target, err);
}

/* Compares each table's rows with those that it had at the last successful rebuild. */
static bool find_losses(bs_rebuild *self, bs_error *err)
{
    bs_contents *contents = &self->plan.contents;
    BS_SCOPED(bs_buffer) counts = {0};
    const bool ok = bs_state_read_list(self->session->store, BS_STATE_TABLES, &counts, err);

    bs_source_find_losses(self->source, bs_buffer_text(&counts), BS_FEW_MEMBERS, &contents->emptied,
                          &contents->shrunk);
    return ok;
}

static bool ask_guards(bs_rebuild *self, bs_error *err)
{
    bs_plan *plan = &self->plan;

    plan->contents.rows = self->target->rows;
    plan->contents.on_demand = self->options.forced;
    self->compared = bs_session_enter(self->session, "guards", err)
                     && bs_compare(self->target, &plan->live, &plan->contents.found, err);
    if (!self->compared || !bs_plan_note_restart(plan, self->session, err)
        || !find_losses(self, err))
        return false;

    /* Lifting the guard also spares a slow source the second read. */
    const bool needs_rows = bs_contents_needs_spelling_check(&plan->contents)
                            && !bs_plan_is_lifted(plan, BS_GUARD_ENCODING)
                            && bs_live_takes_adds(&plan->live.live, plan->layout.format);
    return (!needs_rows
            || bs_recheck_preview(self->session, &self->admission, &plan->live, &plan->contents,
                                  err))
           && bs_plan_judge_scan(plan, self->session, self->target->bytes, err);
}

/* True if the application made the live filter, it holds most of the rows, and neither a person nor
 * a schedule has asked for a rebuild. A swap would drop members that nobody asked us to drop, so
 * the absent rows are only added. */
static bool may_only_add(const bs_rebuild *self)
{
    const bs_spec *spec = self->session->spec;
    const bs_redis_view *view = &self->session->view;
    const bs_comparison *found = &self->plan.contents.found;

    return !self->options.forced && !spec->schedule && spec->follow_ms == 0
           && view->state.generation == 0 && !view->state.unsettled
           && view->live.state == BS_LIVE_WHOLE && bs_live_takes_adds(&view->live, spec->format)
           && found->gained <= found->members / 2;
}

/* When there is to be no swap, this makes a recheck due at once, to add the rows that the live
 * filter lacks. It does not if a guard has refused and the live filter may belong to another
 * source. */
static bool leave_to_recheck(bs_rebuild *self, bs_error *err)
{
    const bs_plan *plan = &self->plan;
    bs_session *session = self->session;
    bs_state *state = &session->view.state;
    const bs_guard guard = plan->refused > 0 ? plan->refusals[0].guard : BS_GUARD_COUNT;
    const bool may_be_lost = bs_contents_may_be_lost(&plan->contents)
                             && (guard == BS_GUARD_ENCODING || guard == BS_GUARD_SHRINK);

    if (plan->refused > 0 && bs_state_is_of(state, session->spec)) {
        state->recheck.owed |= llround(plan->contents.found.gained) > 0;
    } else if (plan->refused == 0 || may_be_lost) {
        *state =
            (bs_state){.rows = (int64_t)self->target->rows,
                       .settings = bs_settings_digest(session->spec),
                       .recheck = {.owed = 1, .restored_total = state->recheck.restored_total}};
        (void)snprintf(state->type, sizeof state->type, "%s", bs_type_names[plan->contents.type]);
    }
    return bs_session_save(session, err);
}

static bool decide_on_swap(bs_rebuild *self, bs_error *err)
{
    self->finished = self->plan.refused > 0 || may_only_add(self);
    return !self->finished
           || (leave_to_recheck(self, err) && bs_plan_is_accepted(&self->plan, err));
}

/* What was captured during the scan costs far less to add before the upload than after it. */
static bool upload(bs_rebuild *self, bs_error *err)
{
    bs_capture_attach(self->capture, bs_target_sink(self->target),
                      self->admission.to_follow ? bs_source_snapshot(self->source) : NULL);
    return bs_session_enter(self->session, "upload", err) && bs_capture_drain(self->capture, err)
           && bs_target_upload(self->target, err);
}

static bool publish(bs_rebuild *self, bs_error *err)
{
    bs_session *session = self->session;
    bs_target *target = self->target;
    const bool lost = bs_contents_is_lost(&self->plan.contents);

    return bs_session_enter(session, "catch_up", err)
           && bs_capture_catch_up(self->capture, lost, err)
           && bs_session_enter(session, "swap", err)
           && bs_publish_swap(target, self->capture, lost, err)
           && bs_session_enter(session, "settle", err)
           && bs_publish_settle(target, self->capture, err);
}

static bool record_counts(const bs_rebuild *self, bs_error *err)
{
    BS_SCOPED(bs_buffer) counts = {0};

    bs_source_write_counts(self->source, &counts);
    return bs_buffer_ok(&counts, err)
           && bs_state_write_list(self->session->lease, BS_STATE_TABLES, bs_buffer_text(&counts),
                                  err);
}

static bool record(const bs_rebuild *self, bs_error *err)
{
    const bs_target *target = self->target;
    const bs_layout *layout = &target->layout;
    const bs_comparison *found = &self->plan.contents.found;
    const bs_recheck_state *last = &self->session->view.state.recheck;
    bs_state built = {
        .rows = (int64_t)target->rows,
        .bytes = (int64_t)target->bytes,
        .capacity = (int64_t)layout->shape.capacity,
        .error_rate = layout->shape.error_rate,
        .dropped = llround(found->dropped),
        .gained = llround(found->gained),
        .overcount = (int64_t)target->rows - llround(found->members) - (int64_t)target->caught_up,
        .bias = llround(found->bias),
        .repeats = self->condition.repeats,
        .recheck = {.cost_us = last->cost_us, .restored_total = last->restored_total},
    };

    /* Evidence of a misspelling that is not yet a proof carries over, since a misspelling may touch
     * only one row a day. */
    if (!bs_plan_is_lifted(&self->plan, BS_GUARD_ENCODING))
        built.recheck.misspelling = self->plan.contents.misspelling;
    if (!bs_recheck_start_from(self->session, layout, &self->capture->began, &built.recheck, err)
        || !record_counts(self, err))
        return false;
    /* A rebuild that only restarts a failing follower must not hide how long following has been
     * stalled. */
    if (built.repeats > 1)
        built.followed_ms = bs_followed_ms(&self->session->view.state);
    if (self->session->store->storage->recognise)
        built.published = target->shadow->published;
    (void)snprintf(built.type, sizeof built.type, "%s", bs_type_names[layout->encoding.type]);
    return bs_session_record_success(self->session, built, err);
}

/* A server that builds the filter itself sizes it by its own formula, so we measure the error rate.
 * The rebuild has succeeded even if this fails. */
static void measure_error_rate(bs_rebuild *self)
{
    bs_error ignored;
    double found;

    if (self->plan.server_builds
        && bs_measure_false_positives(self->session, &self->target->layout, &found, &ignored))
        self->error_rate = found;
}

/* Logs a warning, which cron mails, if the live filter lacked members. Nobody may know of that
 * yet. */
static void warn_of_absent_rows(const bs_rebuild *self)
{
    const bs_context *context = &self->session->context;
    const bs_contents *contents = &self->plan.contents;
    const bs_redis_view *before = contents->view;
    const bool repaired = self->condition.may_lack_members || bs_contents_is_lost(contents)
                          || before->live.state != BS_LIVE_WHOLE;

    if (repaired && self->options.forced)
        return;
    if (repaired && before->state.generation == 0)
        bs_context_log(context, BS_WARNING,
                       "built the filter, which was missing; unless it is new, Redis had lost it");
    else if (repaired)
        bs_context_log(context, BS_WARNING, "repaired the filter, since %s",
                       self->condition.reason);
    else if (llround(contents->found.gained) > 0 && before->state.recheck.restored == 0
             && bs_contents_has_same_source(contents))
        bs_context_log(context, BS_WARNING,
                       "the live filter lacked about %s of the rows; unless a server was restored, "
                       "some code writes rows without adding them",
                       bs_label_estimate(contents->found.gained).text);
}

static bool finish(bs_rebuild *self, bs_error *err)
{
    warn_of_absent_rows(self);
    self->finished = self->published = record(self, err);
    if (self->published)
        measure_error_rate(self);
    return self->published;
}

/* A rebuild, from top to bottom. A step ends it by failing, or by setting `finished`. */
static bool (*const STEPS[])(bs_rebuild *self, bs_error *err) = {
    take_lease,     ask_if_due, /* finishes if no rebuild is due */
    make_plan,      accept_plan, begin_capture,
    park_if_small, /* if it parks, the next call goes on from here */
    unpark,         scan,        ask_guards,
    decide_on_swap, /* finishes if there is to be no swap */
    upload,         publish,     finish,
};

bool bs_rebuild_run(bs_rebuild *self, bs_error *err)
{
    do {
        if (!STEPS[self->next_step++](self, err))
            return false;
    } while (!self->finished && !self->parked);
    return true;
}

bool bs_rebuild_dry_run(bs_rebuild *self, bs_error *err)
{
    if (!ask_if_due(self, err) || !make_plan(self, err))
        return false;
    self->plan.server_builds = false; /* which would write */
    return bs_admit_plan(&self->admission, &self->plan, err) && open_capture(self, err)
           && scan(self, err) && ask_guards(self, err);
}

void bs_rebuild_close(bs_rebuild *self)
{
    if (self->parked)
        bs_session_resume(self->session);
    bs_capture_close(self->capture);
    bs_source_close(self->source);
    bs_target_free(self->target);
    bs_session_free(self->session);
    *self = (bs_rebuild){0};
}
