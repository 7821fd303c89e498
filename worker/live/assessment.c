#include "live/assessment.h"

#include <math.h>

#include "filter/digest.h"
#include "filter/sizing.h"
#include "live/stats.h"

static double first_known(double first, double second)
{
    if (first > 0)
        return first;
    return second > 0 ? second : (double)NAN;
}

static bool measure(bs_session *session, const bs_redis_view *view, bs_assessment *found,
                    double *rebuilt_error_rate, bs_error *err)
{
    const bs_spec *spec = session->spec;
    const bs_state *state = &view->state;
    const bs_live *live = &view->live;
    const bool has_bits = session->store->storage->has_bits;
    bs_layout layout = {.format = spec->format, .encoding = spec->encoding};

    if (live->state != BS_LIVE_WHOLE || live->mixed)
        return true;
    if (spec->format->exact) {
        found->error_rate = 0;
        return true;
    }
    if (!bs_sizing_live(spec, live, &layout, err))
        return false;

    /* A native header has neither figure, and some BF.* servers do not tell the rate. */
    const bs_shape *known = has_bits ? &layout.shape : &live->shape;
    found->capacity = first_known((double)known->capacity, (double)state->capacity);
    found->target_error_rate = first_known(known->error_rate, state->error_rate);
    *rebuilt_error_rate = bs_layout_error_rate(
        &layout, (uint64_t)fmax((double)(state->rows - state->overcount + state->bias), 0));
    if (!has_bits)
        return true;

    bs_live_stats stats = {.live = *live, .layout = layout};
    if (!bs_live_stats_count_bits(session->store, false, &stats, err))
        return false;
    found->fill = stats.fill;
    found->error_rate = stats.error_rate;
    return true;
}

/* If the source's variables are not set, its digest is unknown. Assume that the settings are those
 * of the last rebuild that was tried, so that a failure still shows. */
static int64_t settings_of(const bs_spec *spec, const bs_state *state)
{
    if (!spec->unset)
        return bs_settings_digest(spec);
    return state->failures.count > 0 ? state->failures.settings : state->settings;
}

static bool judge(bs_session *session, const bs_redis_view *view, const bs_holder *holder,
                  bool to_follow, bs_assessment *found, bs_error *err)
{
    const bool whole = !bs_redis_view_is_damaged(view);
    double rebuilt_error_rate = NAN;

    *found = (bs_assessment){.holder = *holder,
                             .capacity = NAN,
                             .target_error_rate = NAN,
                             .fill = NAN,
                             .error_rate = NAN};
    if (!measure(session, view, found, &rebuilt_error_rate, err))
        return false;
    found->condition = bs_condition_judge(&(bs_facts){
        .spec = session->spec,
        .settings = settings_of(session->spec, &view->state),
        .view = view,
        .leased = (holder->name[0] && !holder->rechecks) || holder->follows,
        .followed = holder->follows,
        /* A BF.* filter that fills up gets another sub-filter, so its error rate is still that of
         * the last rebuild. */
        .error_rate = whole && isnan(found->error_rate) ? rebuilt_error_rate : found->error_rate,
        .rebuilt_error_rate = rebuilt_error_rate,
        .target_error_rate = found->target_error_rate,
        .now_ms = bs_clock_wall_ms(),
        .to_follow = to_follow,
    });
    return true;
}

static bool assess_once(bs_session *session, bool to_follow, bs_assessment *found, bs_error *err)
{
    bs_holder holder = {0};

    return bs_session_read_view(session, 1, err)
           && (session->lease || bs_lease_holder(session->store, &holder, err))
           && judge(session, &session->view, &holder, to_follow, found, err);
}

/* An assessment takes several round trips. If another worker swaps between two of them, a sound
 * filter can seem damaged or overfull. So without the lease, such a finding must be made twice. */
bool bs_assess(bs_session *session, bool to_follow, bs_assessment *assessment, bs_error *err)
{
    const bs_condition *condition = &assessment->condition;

    if (!assess_once(session, to_follow, assessment, err))
        return false;
    return session->lease
           || !(condition->may_lack_members || condition->troubles[BS_TROUBLE_OVERFULL])
           || assess_once(session, to_follow, assessment, err);
}

bool bs_assess_followed(bs_session *session, const bs_redis_view *view, bs_assessment *assessment,
                        bs_error *err)
{
    return judge(session, view, &(bs_holder){.follows = true}, false, assessment, err);
}
