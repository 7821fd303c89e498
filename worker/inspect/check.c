#include "inspect/check.h"

#include <inttypes.h>

#include "capture/capture.h"
#include "filter/sizing.h"
#include "inspect/rehearsal.h"
#include "live/key_check.h"
#include "rebuild/cost.h"
#include "recheck/recheck.h"
#include "runtime/label.h"

typedef struct {
    bs_check_finding *found;
    void *context;
    bs_session *session;
    bs_admission *admission;
} checker;

static bool report(const checker *self, const char *subject, bool ok, const bs_error *err)
{
    self->found(self->context, subject, ok ? NULL : err);
    return ok;
}

static bool check_redis(const checker *self)
{
    bs_session *session = self->session;
    const uint32_t shards = session->spec->shards ? session->spec->shards : 1;
    bs_error err, view_error;

    const bool has_view = bs_session_read_view(session, shards, &view_error);
    if (!has_view && view_error.kind == BS_ERR_CONNECTION)
        return report(self, "redis", false, &view_error);

    /* Redis does not say which key an ACL has denied. So the keys are checked one by one first, and
     * the error from reading the view is reported only if they all pass. */
    const uint32_t found = session->view.live.shape.shards;
    if (!bs_store_check_keys(session->store, found ? found : shards, &err))
        return report(self, "redis", false, &err);
    if (!has_view)
        return report(self, "redis", false, &view_error);
    return report(self, "redis", bs_rehearse(session, &err), &err);
}

/* Returns the source if it is usable, even if the capture has a problem. */
static bs_source *check_postgres(const checker *self)
{
    const bs_spec *spec = self->session->spec;
    bs_waiter *waiter = &self->session->waiter;
    bs_error err;
    bs_source *source = self->admission->source =
        bs_source_connect(&spec->source, BS_SOURCE_AS_SET, waiter, &err);
    const bool ok = source && bs_admit_source(self->admission, &err)
                    && bs_source_await_publishers(source, NULL, NULL, &err)
                    && bs_source_await_standby(source, &err);

    if (!report(self, "postgres", ok, &err)) {
        bs_source_close(source);
        return NULL;
    }

    bs_capture *capture = bs_capture_open(&spec->capture, source, waiter, &err);
    (void)report(self, "capture", capture != NULL, &err);
    bs_capture_close(capture);
    return source;
}

/* Warns if only Redis knows the filter's size. A flush deletes Redisson's config hash too, and the
 * size cannot be guessed. */
static void advise_size_in_config(const bs_session *session)
{
    const bs_shape *live = &session->view.live.shape;

    if (live->bits > 0 && bs_sizing_is_a_guess(session->spec, &(bs_shape){0}))
        bs_context_log(&session->context, BS_WARNING,
                       "only Redis knows this filter's size, so it cannot be repaired after a "
                       "flush; add `capacity: %" PRIu64 "` and `error_rate: %.15g` to the config",
                       live->capacity, live->error_rate);
}

/* Checks the server's limit on the size of a filter that it builds itself. A rebuild needs no such
 * check, since the server refuses it before the scan. If CONFIG is denied, the limit is unknown and
 * the check passes. */
static bool check_server_build(const bs_plan *plan, bs_store *store, bs_error *err)
{
    if (!plan->server_builds)
        return true;

    const char *name = store->storage->server_build->size_limit;
    const bs_reply *value;
    if (!bs_store_read_config(store, name, &value, err))
        return false;

    const uint64_t limit = (uint64_t)bs_reply_int(value);
    const uint64_t bytes = bs_layout_shard_bytes(&plan->layout);
    return limit == 0 || bytes <= limit
           || bs_fail(err, BS_ERR_FAILED, "raise that limit, or make the filter smaller",
                      "the filter needs about %s, and the server's %s is %s",
                      bs_label_bytes(bytes).text, name, bs_label_bytes(limit).text);
}

static bool check_encoding(bs_plan *plan, bs_session *session, bs_source *source, bs_error *err)
{
    bool can;

    if (!bs_plan_can_check_encoding(plan, session, &can, err)
        || (can && !bs_recheck_first_rows(session, source, &plan->live, &plan->contents, err)))
        return false;
    if (can)
        bs_plan_check_encoding(plan, session);
    if (plan->layout.format->fixed_shape)
        bs_warn_if_overfull(&session->context, &plan->layout, plan->live.members);
    return true;
}

static void check_guards(const checker *self, bs_source *source)
{
    bs_session *session = self->session;
    bs_plan plan;
    bs_error err;
    const bool planned =
        bs_plan_make(&plan, session, source, 0, &err)
        && check_server_build(&plan, session->store, &err)
        && check_encoding(&plan, session, source, &err)
        && bs_plan_judge_memory(&plan, session, bs_planned_bytes(&plan, &session->view.live), false,
                                &err);

    for (size_t i = 0; i < plan.refused; i++)
        (void)report(self, "guards", false, &plan.refusals[i].error);
    if (!planned || plan.refused == 0)
        (void)report(self, "guards", planned, &err);
    if (planned)
        (void)report(self, "budget",
                     bs_admit_plan(self->admission, &plan, &err)
                         && bs_admission_may_follow(self->admission->claim, &err),
                     &err);
}

/* Checks what can be checked of the guards when PostgreSQL is not usable. */
static void check_key(const checker *self)
{
    bs_refusal refusal;

    if (!bs_key_check(self->session, &refusal, &refusal.error)
        || (refusal.guard != BS_GUARD_COUNT && !(self->session->spec->allow & 1U << refusal.guard)))
        (void)report(self, "guards", false, &refusal.error);
}

void bs_check(const bs_spec *spec, bs_claim *claim, bs_observer observer, bs_check_finding *found,
              void *context)
{
    bs_error err;
    bs_session *session = bs_session_new(spec, observer, NULL, &err);
    bs_admission admission = {claim, session, .to_follow = spec->follow_ms > 0,
                              .is_estimate = true};
    const checker self = {found, context, session, &admission};

    if (!self.session) {
        (void)report(&self, "redis", false, &err);
        return;
    }

    const bool redis_ok = check_redis(&self);
    bs_source *source = check_postgres(&self);

    if (redis_ok)
        advise_size_in_config(self.session);
    if (redis_ok && source)
        check_guards(&self, source);
    else if (redis_ok && !self.session->view.live.bare)
        check_key(&self);
    bs_source_close(source);
    bs_session_free(self.session);
    bs_claim_end_rebuild(claim);
}
