#include "inspect/rehearsal.h"

#include <stdio.h>

#include "filter/sizing.h"
#include "rebuild/publish.h"

enum { CAPACITY = 1000, BITS = 20 * CAPACITY };
/* One member is uploaded with the filter, and the other is added to the shadow afterwards. Any
 * format can hold these two. */
enum { EARLY, LATE, MEMBERS };
static const bs_bytes MEMBER[MEMBERS] = {{(const uint8_t *)"1", 1}, {(const uint8_t *)"2", 1}};

typedef struct {
    bs_buffer key;
    bs_capture_kind kind; /* the real capture, without its part in PostgreSQL */
    bs_spec spec;
    bs_session *session;
    bs_plan plan;
    bs_capture *capture;
    bs_target *target;
} rehearsal;

static bool open_session(rehearsal *self, const bs_session *real, bs_error *err)
{
    const bs_spec *spec = real->spec;
    char role[sizeof "rehearsal-" + sizeof real->store->token];

    (void)snprintf(role, sizeof role, "rehearsal-%s", real->store->token);
    bs_key_helper(spec->key, role, &self->key);
    self->kind.adds = spec->capture.kind->adds;
    self->spec = *spec;
    self->spec.key = bs_buffer_bytes(&self->key);
    self->spec.capture.kind = &self->kind;
    self->spec.capacity = CAPACITY;
    self->spec.error_rate = BS_USUAL_ERROR_RATE;
    self->spec.bits = BITS;
    self->spec.shards = 1;
    self->spec.upload_rate = 0;
    if (bs_buffer_ok(&self->key, err))
        self->session = bs_session_new(&self->spec, real->context.observer, NULL, err);
    if (!self->session)
        return false;
    self->session->store->expiry_ms = spec->lease_ms;
    return bs_session_take_lease(self->session, BS_LEASE_TO_REBUILD, err)
           && bs_session_read_view(self->session, 1, err);
}

static bool plan(rehearsal *self, bs_error *err)
{
    bs_store *store = self->session->store;
    const bs_server_build *build = store->storage->server_build;
    bs_layout *layout = &self->plan.layout;

    *layout = (bs_layout){.format = self->spec.format,
                          .encoding = {.codec = BS_CODEC_STRING, .type = BS_TYPE_STRING}};
    return bs_sizing_plan(&self->spec, &(bs_shape){0}, MEMBERS, layout, err)
           && (!build || build->is_needed(store, &self->plan.server_builds, err));
}

static bool upload(rehearsal *self, bs_error *err)
{
    bs_session *session = self->session;

    self->capture = bs_capture_open(&self->spec.capture, NULL, &session->waiter, err);
    if (!self->capture || !bs_capture_begin(self->capture, session->lease, false, err))
        return false;
    self->target = bs_target_new(session, &self->plan, false, err);
    if (!self->target)
        return false;

    const bs_capture_sink sink = bs_target_sink(self->target);
    bs_capture_attach(self->capture, sink, NULL);
    return sink.add(sink.owner, &MEMBER[EARLY], 1, err) && bs_target_upload(self->target, err)
           && sink.add(sink.owner, &MEMBER[LATE], 1, err);
}

static bool swap(rehearsal *self, const bs_fence *fence, bs_error *err)
{
    return (!fence || bs_shadow_set_deadline(self->target->shadow, self->spec.lease_ms, err))
           && bs_publish_swap(self->target, self->capture, false, err)
           && bs_session_record_success(self->session, (bs_state){0}, err);
}

/* Reads the filter as the next run would, and then looks its members up as a client would. */
static bool read_back(rehearsal *self, bs_error *err)
{
    bs_session *session = self->session;
    bs_live_stats stats;
    size_t found;

    if (!bs_session_read_view(session, 1, err)
        || !bs_live_stats_read(session, &self->plan.layout, false, &stats, err)
        || !bs_live_look_up(session, &self->plan.layout, MEMBER, MEMBERS, &found, NULL, err))
        return false;
    return (found == MEMBERS && session->view.live.state == BS_LIVE_WHOLE)
           || bs_fail(err, BS_ERR_FAILED, "use another format, or another server",
                      "this server took a %s filter, and then did not find its members",
                      self->spec.format->name);
}

bool bs_rehearse(const bs_session *real, bs_error *err)
{
    rehearsal self = {0};
    const bool ok = open_session(&self, real, err) && plan(&self, err) && upload(&self, err)
                    && swap(&self, bs_capture_spec_fence(&real->spec->capture), err)
                    && read_back(&self, err);

    bs_capture_close(self.capture);
    bs_target_free(self.target);
    if (self.session)
        bs_store_erase(self.session->store);
    bs_session_free(self.session);
    bs_buffer_free(&self.key);
    return ok;
}
