#include "filter/condition.h"

#include <inttypes.h>
#include <math.h>

#include "filter/contents.h"
#include "filter/digest.h"
#include "runtime/label.h"

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    FIRST_BACKOFF_MS = 10 * SECOND,
    LONGEST_BACKOFF_MS = 15 * MINUTE,
    /* Cron starts a worker within a minute, and the filter may then queue behind others. */
    START_WITHIN_MS = 5 * MINUTE,
    CLOCK_SKEW_MS = 5 * MINUTE,
    FOLLOW_WITHIN_MS = 10 * SECOND,
    FREE_REPEATS = 5,
    /* Rechecks keep a server busy for at most one part in so many of the time. */
    RECHECK_SHARE = 50,
};

/* Both are multiples of the target error rate. Above OVERFULL, a filter is overfull. If it cannot
 * grow, a rebuild is worth trying only if the last one brought it under MENDED. */
static const double OVERFULL = 2, MENDED = 1.5;

static const char DAMAGED[] = "the live filter is missing or incomplete";
static const char TO_FOLLOW[] = "following starts with a rebuild";
static const char RESTARTED[] = "Redis restarted or failed over";

static bool is_in_future(const bs_facts *facts, int64_t ms)
{
    return ms > facts->now_ms + CLOCK_SKEW_MS;
}

static bool has_new_settings(const bs_facts *facts)
{
    return facts->view->state.settings != facts->settings;
}

/* Whether the live filter is known to hold these members, so that they may be added to it. */
static bool is_on_record(const bs_facts *facts)
{
    return !has_new_settings(facts) || bs_state_is_of(&facts->view->state, facts->spec);
}

/* Why a filter that we built may have lost members in Redis, or NULL. */
static const char *find_loss(const bs_facts *facts)
{
    const bs_redis_view *view = facts->view;
    /* A smaller filter that another worker has swapped in is not yet in the state. */
    const bool rebuilding = facts->leased && !facts->followed;

    if (view->state.generation == 0)
        return NULL;
    if (rebuilding ? view->live.state != BS_LIVE_WHOLE : bs_redis_view_is_damaged(view))
        return DAMAGED;
    return bs_nodes_have_changed(&view->nodes, view->state.nodes) ? RESTARTED : NULL;
}

static bool is_missing(const bs_facts *facts, bs_error *why)
{
    const bs_live *live = &facts->view->live;
    const char *loss = find_loss(facts);

    if (!bs_live_check_format(live, facts->spec->format, why))
        return true;
    if (loss == RESTARTED)
        bs_error_set(why, BS_ERR_FAILED, "", "%s, so recent members may be missing", loss);
    else if (loss || live->state != BS_LIVE_WHOLE)
        bs_error_set(why, BS_ERR_FAILED, "", "the live filter is %s",
                     live->state == BS_LIVE_MISSING ? "missing" : "incomplete");
    else
        return false;
    bs_error_remedy(why, "build it with `bloomswap run --rebuild %s`",
                    bs_shell_word_of(facts->spec->name).text);
    return true;
}

static bool failed_with_these_settings(const bs_facts *facts)
{
    const bs_state *state = &facts->view->state;

    return state->failures.count > 0 && state->failures.settings == facts->settings;
}

/* Whether the last failure concerns this worker. It does not if it happened under other settings,
 * while this worker has the settings of the live filter. */
static bool has_open_failure(const bs_facts *facts)
{
    return failed_with_these_settings(facts)
           || (facts->view->state.failures.count > 0 && has_new_settings(facts));
}

static bool has_failed(const bs_facts *facts, bs_error *why)
{
    const bs_state *state = &facts->view->state;

    if (has_open_failure(facts))
        bs_error_set(why, state->failures.refused ? BS_ERR_REFUSED : BS_ERR_FAILED,
                     state->failures.remedy, "%s", state->failures.error);
    /* While a worker holds the lease, the unsettled mark means only that it is still at work. */
    else if (state->unsettled && !facts->leased)
        bs_error_set(why, BS_ERR_FAILED, "run bloomswap, which rebuilds it at once",
                     "the last swap never settled, so members may be missing");
    else
        return state->recheck.misspelling.score > 0 && is_on_record(facts)
               && !(facts->spec->allow & 1U << BS_GUARD_ENCODING)
               && !bs_misspelling_judge(&state->recheck.misspelling, INFINITY, facts->spec, why);
    return true;
}

int64_t bs_followed_ms(const bs_state *state)
{
    return state->followed_ms > 0 ? state->followed_ms : state->finished_ms;
}

static bool is_stalled(const bs_facts *facts, bs_error *why)
{
    const bs_spec *spec = facts->spec;
    const bs_state *state = &facts->view->state;
    const int64_t idle_ms = facts->now_ms - bs_followed_ms(state);
    const int64_t allowed_ms = 2 * spec->follow_ms + FOLLOW_WITHIN_MS
                               + (facts->leased && !facts->followed ? spec->timeout_ms : 0);

    if (spec->follow_ms == 0 || state->generation == 0 || idle_ms <= allowed_ms)
        return false;
    bs_error_set(
        why, BS_ERR_FAILED,
        facts->followed ? "see the daemon's log, which says what holds it up"
                        : "`follow` needs `bloomswap run --daemon`: start it, or see its log",
        "%s for %s, so deleted members linger, and rows that the application does not add %s",
        facts->followed ? "the follower has made no progress" : "nothing has followed the filter",
        bs_label_seconds((double)idle_ms / SECOND).text,
        facts->followed ? "may read as absent" : "read as absent until a recheck");
    return true;
}

int64_t bs_last_recheck_ms(const bs_state *state)
{
    return bs_later(state->recheck.checked_ms, bs_later(state->started_ms, state->followed_ms));
}

/* The rest that limits the load of rechecks on a PostgreSQL server. Each filter gets an equal part
 * of that server's allowance, so it needs to know only the cost of its own last recheck. */
static int64_t rest_after_recheck_ms(const bs_spec *spec, const bs_state *state)
{
    return RECHECK_SHARE * state->recheck.cost_us * bs_later(spec->filters_on_server, 1) / 1000;
}

int64_t bs_recheck_interval_ms(const bs_spec *spec, const bs_state *state)
{
    /* A recheck is due a tenth early. Otherwise a run that cron starts a moment sooner than the
     * last one would skip it. */
    return bs_later(spec->recheck_ms - spec->recheck_ms / 10, rest_after_recheck_ms(spec, state));
}

static bool is_unchecked(const bs_facts *facts, bs_error *why)
{
    static const char RUN[] = "check that cron or the daemon is running bloomswap";
    const bs_spec *spec = facts->spec;
    const bs_state *state = &facts->view->state;
    const int64_t age_ms = facts->now_ms - bs_last_recheck_ms(state);
    const int64_t allowed_ms = 2 * bs_recheck_interval_ms(spec, state) + START_WITHIN_MS
                               + (facts->leased ? spec->timeout_ms : 0);

    if (facts->view->live.state != BS_LIVE_WHOLE || facts->followed)
        return false;
    if (bs_last_recheck_ms(state) == 0)
        return !bs_fail(why, BS_ERR_FAILED, RUN,
                        "there is a live filter and no record of it, so rows may be absent");
    if (spec->recheck_ms == 0 || age_ms <= allowed_ms)
        return false;
    bs_error_set(why, BS_ERR_FAILED, RUN,
                 "rows and filter were last compared %" PRId64
                 " minutes ago, so rows may be absent",
                 age_ms / MINUTE);
    if (!is_on_record(facts))
        bs_error_remedy(why, "its settings have changed, so use `bloomswap run --rebuild %s`",
                        bs_shell_word_of(spec->name).text);
    else if (state->recheck.failed_ms > 0)
        bs_error_remedy(why, "mend what made the last recheck fail: %s", state->recheck.error);
    return true;
}

static bool may_grow(const bs_spec *spec)
{
    return spec->capacity == 0 && !spec->format->fixed_shape;
}

bool bs_error_rate_is_tolerable(const bs_spec *spec, double rate, double target, bs_error *err)
{
    if (!(rate > OVERFULL * target))
        return true;
    bs_error_set(err, BS_ERR_FAILED, "",
                 "the live filter is overfull: it errs on %s of non-members, and is sized for %s",
                 bs_label_percent(rate).text, bs_label_percent(target).text);
    if (!may_grow(spec))
        bs_error_remedy(err, "raise `%s`%s, unless a rebuild mends it",
                        bs_format_size_setting(spec->format),
                        spec->format->fixed_shape ? " together with the application's" : "");
    else
        bs_error_remedy(err, "run bloomswap, which resizes it; if it recurs, raise `headroom`");
    return false;
}

/* A worker that holds the lease may be making the scheduled rebuild, so it is allowed the time of
 * one. It gets no more than that, since a follower holds the lease for good. */
static bool is_overdue(const bs_facts *facts, int64_t scheduled_ms, bs_error *why)
{
    const int64_t started_ms = facts->view->state.started_ms;
    const int64_t late_ms = facts->now_ms - scheduled_ms;
    const int64_t allowed_ms = START_WITHIN_MS + (facts->leased ? facts->spec->timeout_ms : 0);

    if (facts->spec->schedule && is_in_future(facts, started_ms))
        bs_error_set(why, BS_ERR_FAILED, "check the clocks of this machine and of the workers",
                     "the last rebuild is dated %s, which is in the future",
                     bs_label_time(started_ms).text);
    else if (scheduled_ms > 0 && late_ms > allowed_ms)
        bs_error_set(why, BS_ERR_FAILED, "check that cron or the daemon is running bloomswap",
                     "a rebuild was scheduled %" PRId64 " minutes ago", late_ms / MINUTE);
    else
        return false;
    return true;
}

/* Each test overwrites the explanation, so the worst trouble is tested last. */
static void find_troubles(const bs_facts *facts, bs_condition *condition)
{
    bool *troubles = condition->troubles;
    bs_error *why = &condition->error;

    troubles[BS_TROUBLE_OVERDUE] = is_overdue(facts, condition->scheduled_ms, why);
    troubles[BS_TROUBLE_OVERFULL] =
        !bs_error_rate_is_tolerable(facts->spec, facts->error_rate, facts->target_error_rate, why);
    troubles[BS_TROUBLE_UNCHECKED] = is_unchecked(facts, why);
    troubles[BS_TROUBLE_STALLED] = is_stalled(facts, why);
    troubles[BS_TROUBLE_FAILED] = has_failed(facts, why);
    troubles[BS_TROUBLE_MISSING] = is_missing(facts, why);
}

static bool is_on_schedule(const bs_facts *facts, const bs_condition *condition)
{
    return facts->spec->schedule
           && (facts->view->state.generation == 0 || condition->scheduled_ms <= facts->now_ms);
}

/* Returns why the filter should be rebuilt, or NULL if it should not. */
static const char *reason_to_rebuild(const bs_facts *facts, const bs_condition *condition)
{
    const bs_state *state = &facts->view->state;
    const bool scheduled = facts->spec->schedule != NULL;
    const char *loss = find_loss(facts);

    if (state->unsettled && !facts->followed)
        return "the last swap never settled";
    /* Nothing tells a new filter from one that was flushed together with its state. */
    if (state->generation == 0
        && (scheduled || has_new_settings(facts) || facts->view->live.state != BS_LIVE_WHOLE))
        return "never built";
    if (scheduled && has_new_settings(facts))
        return "its settings changed";
    if (loss)
        return loss;
    if (facts->view->live.mixed && !facts->leased)
        return "a resize was left unfinished";
    if (scheduled && is_in_future(facts, state->started_ms))
        return "the last rebuild is dated in the future";
    if (is_on_schedule(facts, condition))
        return "scheduled";
    if (has_open_failure(facts))
        return "the last try failed";
    if (condition->troubles[BS_TROUBLE_OVERFULL] && state->generation > 0
        && (may_grow(facts->spec)
            || facts->rebuilt_error_rate <= MENDED * facts->target_error_rate))
        return "the set has outgrown the filter";
    return facts->to_follow ? TO_FOLLOW : NULL;
}

/* A filter that may lack members is retried soon, unless a guard has refused it, which usually
 * takes a person to mend. */
static int64_t longest_backoff_ms(const bs_state *state, const bs_condition *condition)
{
    if (state->unsettled)
        return FIRST_BACKOFF_MS;
    return (condition->may_lack_members || state->generation == 0) && !state->failures.refused
               ? MINUTE
               : LONGEST_BACKOFF_MS;
}

/* Returns when to try again after a failure, or 0 for at once. There is no back-off if the settings
 * have changed or the worker is newer, since either may be the cure, or if the filter has lost
 * members since the failure. */
static int64_t retry_at_ms(const bs_facts *facts, const bs_condition *condition)
{
    const bs_state *state = &facts->view->state;
    const bool is_newer = state->failures.version_at_ms != state->failures.at_ms
                          || state->failures.version < BS_VERSION_NUMBER;

    if (!failed_with_these_settings(facts) || is_newer
        || (condition->may_lack_members && !state->failures.lacked_members)
        || is_in_future(facts, state->failures.at_ms))
        return 0;
    return state->failures.at_ms
           + bs_doubled_ms((uint64_t)state->failures.count - 1, FIRST_BACKOFF_MS,
                           longest_backoff_ms(state, condition));
}

/* Rebuilds can succeed and yet be needed again at once, as when Redis evicts each new filter. After
 * a few of those, they back off as failures do. Returns when the next may start, or 0 for at once,
 * and sets `repeats`. */
static int64_t repeat_at_ms(const bs_facts *facts, bs_condition *condition)
{
    const bs_state *state = &facts->view->state;
    const int64_t rest_ms =
        state->repeats < FREE_REPEATS
            ? 0
            : bs_doubled_ms((uint64_t)state->repeats - FREE_REPEATS, FIRST_BACKOFF_MS,
                            longest_backoff_ms(state, condition));

    if (is_on_schedule(facts, condition) || is_in_future(facts, state->finished_ms))
        return 0;
    condition->repeats =
        facts->now_ms - state->finished_ms <= 2 * rest_ms + MINUTE ? state->repeats + 1 : 1;
    return rest_ms > 0 ? state->finished_ms + rest_ms : 0;
}

static void plan_rebuild(const bs_facts *facts, bs_condition *condition)
{
    const int64_t retry_ms = retry_at_ms(facts, condition);
    const int64_t repeat_ms = repeat_at_ms(facts, condition);
    const int64_t at_ms = bs_later(retry_ms, repeat_ms);

    condition->waiting = at_ms > facts->now_ms;
    if (!condition->waiting) {
        condition->work = BS_WORK_REBUILD;
        return;
    }
    condition->due_ms = at_ms;
    condition->reason = at_ms == retry_ms ? "backing off after a failure"
                                          : "backing off, as rebuilds keep being called for";
}

/* Returns when the next recheck is due, or 0 for never. */
static int64_t recheck_at_ms(const bs_facts *facts)
{
    const bs_spec *spec = facts->spec;
    const bs_state *state = &facts->view->state;
    const bs_recheck_state *recheck = &state->recheck;
    const int64_t last_ms = bs_later(bs_last_recheck_ms(state), recheck->failed_ms);
    const int64_t interval_ms = bs_recheck_interval_ms(spec, state);
    /* Filling a filter that was lost takes the very room that a rebuild was refused for. */
    const bool has_no_room = facts->view->live.bytes < (uint64_t)state->bytes / 2
                             && strcmp(state->failures.guard, bs_guard_names[BS_GUARD_MEMORY]) == 0;

    if ((spec->recheck_ms == 0 && !recheck->owed) || facts->followed || !is_on_record(facts)
        || has_no_room || !bs_live_takes_adds(&facts->view->live, spec->format))
        return 0;
    if (is_in_future(facts, last_ms) || (recheck->owed && recheck->failed_ms == 0))
        return facts->now_ms;
    if (recheck->failed_ms > 0 && (spec->recheck_ms == 0 || spec->recheck_ms > MINUTE))
        return last_ms + bs_later(MINUTE, rest_after_recheck_ms(spec, state));
    return last_ms + interval_ms;
}

/* A rebuild whose only purpose is to start a follower may wait for room without end, so a recheck
 * that is due goes before it. */
static void plan_recheck(const bs_facts *facts, bs_condition *condition)
{
    condition->recheck_ms = recheck_at_ms(facts);
    condition->recheck_is_due = condition->recheck_ms > 0 && condition->recheck_ms <= facts->now_ms;
    if (condition->recheck_is_due && (condition->work == BS_WORK_NONE || condition->only_to_follow))
        condition->work = BS_WORK_RECHECK;
}

bs_condition bs_condition_judge(const bs_facts *facts)
{
    const bs_schedule *schedule = facts->spec->schedule;
    const bs_state *state = &facts->view->state;
    bs_condition condition = {
        .scheduled_ms = schedule && state->generation > 0
                            ? bs_schedule_next_ms(schedule, state->started_ms)
                            : 0,
        .may_lack_members = find_loss(facts) || (state->unsettled && !facts->followed),
    };

    find_troubles(facts, &condition);
    condition.reason = reason_to_rebuild(facts, &condition);
    condition.only_to_follow = condition.reason == TO_FOLLOW && state->generation > 0;
    if (condition.reason) {
        plan_rebuild(facts, &condition);
    } else {
        condition.reason = schedule ? "up to date" : "on demand only";
        condition.due_ms = condition.scheduled_ms;
    }
    plan_recheck(facts, &condition);
    return condition;
}

const char *bs_condition_health(const bs_condition *condition)
{
    static const char *const names[] = {"unreadable", "missing",  "failed", "stalled",
                                        "unchecked",  "overfull", "overdue"};

    for (size_t i = 0; i < BS_TROUBLE_COUNT; i++)
        if (condition->troubles[i])
            return names[i];
    return "ok";
}
