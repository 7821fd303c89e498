#include "inspect/status.h"

#include <inttypes.h>
#include <math.h>

#include "filter/sizing.h"
#include "rebuild/session.h"
#include "store/live_bits.h"

/* Cron starts a worker within a minute, and the filter may then queue behind others. */
enum { START_WITHIN_MS = 5 * 60 * 1000 };
enum { SAMPLE_BYTES = 1 << 20 };

static double first_known(double first, double second)
{
    if (first > 0)
        return first;
    return second > 0 ? second : (double)NAN;
}

static bool measure(bs_store *store, const bs_live *live, bs_status *status, bs_error *err)
{
    const bs_spec *spec = status->spec;
    bs_layout layout = {.format = spec->format, .encoding = spec->encoding};

    if (live->state != BS_LIVE_WHOLE || live->mixed)
        return true;
    if (spec->format->exact) {
        status->error_rate = 0;
        return true;
    }
    if (!bs_sizing_live(spec, live, &layout, err))
        return false;

    /* A native header has neither figure, and some BF.* servers do not tell the rate. */
    const bs_shape *known = store->storage->has_bits ? &layout.shape : &live->shape;
    status->capacity = first_known((double)known->capacity, (double)status->state.capacity);
    status->target_error_rate = first_known(known->error_rate, status->state.error_rate);
    if (!store->storage->has_bits)
        return true;
    const bs_windows windows = bs_windows_over(&layout, live->bytes, false);
    uint64_t set;
    if (!bs_live_bits_count(store, &windows, &set, err))
        return false;
    status->fill = (double)set / (double)windows.bits;
    status->error_rate = pow(status->fill, layout.shape.hashes);
    return true;
}

static bool is_missing(const bs_status *status, const bs_live *live, bs_error *why)
{
    const char *remedy = "build it with bloomswap run --rebuild NAME";

    if (live->state == BS_LIVE_FOREIGN)
        bs_error_set(why, BS_ERR_FAILED, "check `key` and `format`", "%s, not a %s filter",
                     live->found, status->spec->format->name);
    else if (live->state != BS_LIVE_WHOLE)
        bs_error_set(why, BS_ERR_FAILED, remedy, "the live filter is %s",
                     live->state == BS_LIVE_MISSING ? "missing" : "incomplete");
    return live->state != BS_LIVE_WHOLE;
}

static bool has_failed(const bs_status *status, bs_error *why)
{
    const bs_state *state = &status->state;
    /* Under a lease, an unsettled swap is only a rebuild at work. */
    const bool abandoned = state->unsettled && !status->holder[0];

    if (state->failures > 0)
        bs_error_set(why, BS_ERR_FAILED, state->remedy, "%s", state->error);
    else if (abandoned)
        bs_error_set(why, BS_ERR_FAILED, "run bloomswap, which rebuilds it at once",
                     "the last swap never settled, so members may be missing");
    return state->failures > 0 || abandoned;
}

/* A follower never gives up its lease, so holding one earns only the time of one rebuild. */
static bool is_overdue(const bs_status *status, bs_error *why)
{
    const int64_t late_ms = status->read_ms - status->scheduled_ms;
    const int64_t allowed_ms = START_WITHIN_MS + (status->holder[0] ? status->spec->timeout_ms : 0);

    if (status->scheduled_ms == 0 || late_ms <= allowed_ms)
        return false;
    bs_error_set(why, BS_ERR_FAILED, "check that cron or the daemon is running bloomswap",
                 "a rebuild was scheduled %" PRId64 " minutes ago", late_ms / 60000);
    return true;
}

static bool read_redis(bs_session *session, bs_status *status, bs_error *err)
{
    const bs_spec *spec = status->spec;
    char *holder = status->holder;
    const bs_redis_view *view = &session->view;

    /* A look takes several round trips, and a swap between them can make a sound filter look
     * incomplete or abandoned. Such a finding must be made twice. */
    for (int looks = 0; looks < 2; looks++) {
        if (!bs_session_look(session, 1, err)
            || !bs_lease_holder(session->store, holder, sizeof status->holder, err))
            return false;
        if (view->live.state != BS_LIVE_PARTIAL && (!view->state.unsettled || holder[0]))
            break;
    }
    status->state = view->state;
    status->bytes = view->live.bytes;
    status->due = bs_session_due(session, false);
    if (spec->schedule && view->state.generation > 0)
        status->scheduled_ms = bs_schedule_next_ms(spec->schedule, view->state.started_ms);
    if (!measure(session->store, &view->live, status, err))
        return false;

    /* Worst last, so that its explanation stays. */
    status->troubles[BS_TROUBLE_OVERDUE] = is_overdue(status, &status->error);
    status->troubles[BS_TROUBLE_FAILED] = has_failed(status, &status->error);
    status->troubles[BS_TROUBLE_MISSING] = is_missing(status, &view->live, &status->error);
    return true;
}

void bs_status_read(const bs_spec *spec, const atomic_bool *stop, bs_status *status)
{
    bs_spec brief = *spec;

    *status = (bs_status){
        .spec = spec,
        .read_ms = bs_clock_wall_ms(),
        .capacity = NAN,
        .target_error_rate = NAN,
        .fill = NAN,
        .error_rate = NAN,
    };
    if (brief.redis.retry_ms == 0)
        brief.redis.retry_ms = -1;

    bs_session *session = bs_session_new(&brief, (bs_observer){0}, stop, &status->error);
    status->troubles[BS_TROUBLE_UNREADABLE] =
        !session || !read_redis(session, status, &status->error);
    bs_session_free(session);
}

const char *bs_status_health(const bs_status *status)
{
    static const char *const names[] = {"unreadable", "missing", "failed", "overdue"};

    for (size_t i = 0; i < BS_TROUBLE_COUNT; i++) {
        if (status->troubles[i])
            return names[i];
    }
    return "ok";
}
