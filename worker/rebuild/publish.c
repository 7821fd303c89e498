#include "rebuild/publish.h"

typedef struct {
    bs_target *target;
    bs_capture *capture;
} swapper;

static bool try_swap(void *owner, bool *done, bs_error *err)
{
    const swapper *self = owner;
    bs_session *session = self->target->session;
    bs_shadow *shadow = self->target->shadow;
    const bool can_miss = bs_capture_needs_settling(self->capture);

    bs_session_set_unsettled(session, can_miss);

    const bool ok = bs_capture_swap(self->capture, err);
    bs_session_set_unsettled(session, can_miss && (shadow->swapped > 0 || shadow->swap_failed));
    *done = shadow->swapped == shadow->layout.shape.shards;
    return ok;
}

bool bs_publish_swap(bs_target *target, bs_capture *capture, bool lost, bs_error *err)
{
    capture->shadow = target->shadow;
    return bs_session_mark(target->session, bs_capture_needs_settling(capture), err)
           && bs_capture_fence(capture, lost, try_swap, &(swapper){target, capture}, err);
}

bool bs_publish_settle(bs_target *target, bs_capture *capture, bs_error *err)
{
    if (!bs_capture_settle(capture, err))
        return false;
    bs_session_set_unsettled(target->session, false);
    return true;
}
