#include "rebuild/scan.h"

/* A filter that the server builds takes its memory in Redis before the scan, so the guard `memory`
 * must be asked now. */
static bool may_begin(bs_session *session, bs_plan *plan, bs_error *err)
{
    if (!plan->server_builds)
        return true;
    return bs_plan_judge_memory(plan, session, bs_layout_shard_bytes(&plan->layout),
                                session->view.live.state != BS_LIVE_WHOLE, err)
           && bs_plan_is_accepted(plan, err);
}

static bool scan_once(bs_session *session, const bs_admission *admission, bs_capture *capture,
                      bs_plan *plan, bs_target **target, bs_error *err)
{
    bs_context_expect(&session->context, plan->rows, "rows");
    bs_target_free(*target);
    *target = may_begin(session, plan, err) && bs_plan_count_live(plan, session, err)
                  ? bs_target_new(session, plan, admission->to_follow, err)
                  : NULL;
    if (!*target)
        return false;
    capture->overflow = bs_target_sink(*target);

    const bool ok = bs_target_fill(*target, capture->source, err);
    capture->overflow = (bs_capture_sink){0};
    return ok;
}

bool bs_scan_to_target(bs_session *session, bs_admission *admission, bs_capture *capture,
                       bs_plan *plan, bs_target **target, bs_error *err)
{
    bool resized;

    if (!scan_once(session, admission, capture, plan, target, err)
        || !bs_plan_resize(plan, session, (*target)->rows, &resized, err))
        return false;
    if (resized
        && !(bs_admit_plan(admission, plan, err) && bs_capture_prepare_scan(capture, err)
             && scan_once(session, admission, capture, plan, target, err)))
        return false;
    bs_warn_if_overfull(&session->context, &(*target)->layout, (double)(*target)->rows);
    return true;
}
