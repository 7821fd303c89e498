/* Stop points around the fence, and capture's protections. */
#include "capture/trigger/log.h"
#include "capture/writers.h"
#include "hooks.h"
#include "store/shadow.h"

HOOK(bs_log_open);
HOOK(bs_shadow_set_deadline);
HOOK(bs_capture_settle);
HOOK(bs_capture_prepare_scan);
HOOK(bs_writers_await);
HOOK(bs_readers_await);
HOOK(bs_source_reread);

typedef struct {
    bs_writers real;
    bs_waiter *waiter;
    const char *point;
    bool *waited;
} waiting;

/* The first time that the worker has seen an open transaction, and means to look again. */
static bool stop_meanwhile(void *owner, bs_error *err)
{
    const waiting *self = owner;

    if (!*self->waited)
        hook_stop_at(self->point);
    *self->waited = true;
    return self->real.meanwhile ? self->real.meanwhile(self->real.owner, err)
                                : bs_wait_sleep(self->waiter, 1, err);
}

bool __wrap_bs_writers_await(bs_writers *writers, bs_waiter *waiter, bs_error *err)
{
    static _Thread_local bool waited;
    waiting self = {*writers, waiter, "waiting", &waited};

    writers->meanwhile = stop_meanwhile;
    writers->owner = &self;

    const bool ok = __real_bs_writers_await(writers, waiter, err);
    writers->meanwhile = self.real.meanwhile;
    writers->owner = self.real.owner;
    return ok;
}

bool __wrap_bs_readers_await(bs_writers *readers, bs_buffer *idle, bs_waiter *waiter, bs_error *err)
{
    static _Thread_local bool waited;
    waiting self = {*readers, waiter, "waiting_for_reader", &waited};
    bs_writers watched = *readers;

    watched.meanwhile = stop_meanwhile;
    watched.owner = &self;
    return hook_is_off("readers") || __real_bs_readers_await(&watched, idle, waiter, err);
}

bool __wrap_bs_source_reread(bs_source *source, const char *since, const char *now,
                             bs_member_sink sink, bs_error *err)
{
    return hook_is_off("reread") || __real_bs_source_reread(source, since, now, sink, err);
}

bool __wrap_bs_log_open(bs_log_reader *log, const char *fence, bool verify, bs_error *err)
{
    if (fence[0])
        hook_stop_at("before_fence");
    return __real_bs_log_open(log, hook_is_off("fence") ? "" : fence,
                              verify && !hook_is_off("trigger_identity"), err);
}

bool __wrap_bs_shadow_set_deadline(bs_shadow *shadow, int64_t ms, bs_error *err)
{
    return hook_is_off("swap_deadline") || __real_bs_shadow_set_deadline(shadow, ms, err);
}

bool __wrap_bs_capture_settle(bs_capture *capture, bs_error *err)
{
    return hook_is_off("settle") || __real_bs_capture_settle(capture, err);
}

bool __wrap_bs_capture_prepare_scan(bs_capture *capture, bs_error *err)
{
    for (const bs_keepalive *each = capture->waiter->keepalives; each; each = each->next)
        if (each->owner == capture && hook_is_off("journal_collector"))
            bs_keepalive_remove(capture->waiter, each);
    return hook_is_off("rows_before_scan") || __real_bs_capture_prepare_scan(capture, err);
}
