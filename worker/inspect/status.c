#include "inspect/status.h"

void bs_status_read(const bs_spec *spec, const atomic_bool *stop, bs_status *status)
{
    bs_spec brief = *spec;
    bs_error err = {0};

    *status = (bs_status){.spec = spec, .read_ms = bs_clock_wall_ms()};
    if (brief.redis.retry_ms == 0)
        brief.redis.retry_ms = -1;

    bs_session *session = bs_session_new(&brief, (bs_observer){0}, stop, &err);
    if (session && bs_assess(session, false, &status->found, &err)) {
        status->state = session->view.state;
        status->bytes = session->view.live.bytes;
    } else {
        status->found.condition =
            (bs_condition){.troubles[BS_TROUBLE_UNREADABLE] = true, .error = err};
    }
    bs_session_free(session);
}
