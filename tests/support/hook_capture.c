/* Stop points around the fence, and capture's protections. */
#include "capture/trigger/log.h"
#include "capture/writers.h"
#include "hooks.h"
#include "store/shadow.h"

HOOK(bs_log_open);
HOOK(bs_shadow_set_deadline);
HOOK(bs_capture_settle);
HOOK(bs_writers_await);

static _Thread_local bool (*real_meanwhile)(void *context, bs_error *err);

/* The first time that the worker has seen an open transaction, and means to look again. */
static bool stop_meanwhile(void *context, bs_error *err)
{
    static _Thread_local bool waited;

    if (!waited)
        hook_stop_at("waiting");
    waited = true;
    return real_meanwhile(context, err);
}

bool __wrap_bs_writers_await(bs_writers *writers, bs_error *err)
{
    real_meanwhile = writers->meanwhile;
    if (real_meanwhile)
        writers->meanwhile = stop_meanwhile;
    return __real_bs_writers_await(writers, err);
}

bool __wrap_bs_log_open(bs_log_reader *log, const char *fence, bool verify, bs_error *err)
{
    if (fence[0])
        hook_stop_at("before_fence");
    return __real_bs_log_open(log, hook_is_off("fence") ? "" : fence,
                              verify && !hook_is_off("trigger_identity"), err);
}

bool __wrap_bs_shadow_set_deadline(bs_shadow *stage, int64_t ms, bs_error *err)
{
    return hook_is_off("swap_deadline") || __real_bs_shadow_set_deadline(stage, ms, err);
}

bool __wrap_bs_capture_settle(bs_capture *capture, const bs_capture_sink *sink, bs_error *err)
{
    return hook_is_off("settle") || __real_bs_capture_settle(capture, sink, err);
}
