#include "rebuild/admission.h"

#include "runtime/label.h"

enum {
    /* Beside the filter: buffers, a sample and the members that capture holds. */
    REBUILD_BYTES = 24 << 20,
    FOLLOWER_BYTES = 4 << 20,
    FOLLOWER_CONNECTIONS = 2,
    /* PostgreSQL sets so many aside for each connection. */
    OWN_LOCKS = 64,
    COUNTER_BITS = 4,
    /* Of a bitmap, only the ranges of ids in use take memory. Few sets use less than one id in 64.
     */
    BYTES_PER_ID = 8,
};

static bool turn_away(bs_admission *self, bs_error *err)
{
    self->turned_away = true;
    return bs_fail(err, BS_ERR_BUSY, "let the other rebuilds finish",
                   "there is no room for this rebuild yet");
}

static bool admit_bytes(bs_admission *self, uint64_t bytes, bs_error *err)
{
    const uint64_t locks = bs_source_summarize(self->source).relations;
    const bs_cost cost = {
        {bytes + REBUILD_BYTES, self->connections, locks > OWN_LOCKS ? locks : 0}};

    self->bytes = bytes;
    return !self->claim || bs_claim_raise(self->claim, cost) || turn_away(self, err);
}

bool bs_admit_copy(bs_admission *self, uint64_t bytes, bool *fits, bs_error *err)
{
    *fits = !self->claim || self->bytes + bytes + REBUILD_BYTES <= bs_claim_most_bytes(self->claim);
    return !*fits || admit_bytes(self, self->bytes + bytes, err);
}

bool bs_admit_source(bs_admission *self, bs_error *err)
{
    const size_t of_capture = bs_capture_spec_needs_install(&self->session->spec->capture);
    bs_server_room room;

    if (self->claim) {
        if (!bs_source_measure(self->source, &room, err))
            return false;
        if (self->foretells)
            room.of_workers = 0;
        bs_claim_measure(self->claim, room, bs_pg_count_open(), bs_clock_ms());

        const uint64_t limit = bs_claim_limits(self->claim).of[BS_CONNECTIONS];
        self->connections =
            of_capture
            + bs_source_limit_connections(self->source, limit - bs_min(limit, of_capture));
    }
    return admit_bytes(self, 0, err) && bs_source_probe(self->source, err)
           && admit_bytes(self, 0, err);
}

uint64_t bs_planned_bytes(const bs_plan *plan, const bs_live *live)
{
    const bs_layout *layout = &plan->layout;

    /* Only a scan finds the highest id. */
    return layout->format->exact ? live->bytes
                                 : bs_layout_shard_bytes(layout) * layout->shape.shards;
}

static uint64_t image_bytes(const bs_plan *plan, const bs_live *live)
{
    const uint64_t bytes = plan->server_builds ? 0 : bs_planned_bytes(plan, live);

    return plan->layout.format->exact ? bs_min(bytes, BYTES_PER_ID * plan->rows) : bytes;
}

bool bs_admit_plan(bs_admission *self, const bs_plan *plan, bs_error *err)
{
    if (!self->claim)
        return true;

    const uint64_t bytes = image_bytes(plan, &self->session->view.live);
    const uint64_t counters = COUNTER_BITS * bytes;
    const uint64_t most = bs_claim_most_bytes(self->claim);

    if (bytes > most)
        return bs_fail(err, BS_ERR_FAILED,
                       plan->layout.format->sized_in_bits
                           ? "give the worker more memory"
                           : "give the worker more memory, lower `capacity` or raise `error_rate`",
                       "the filter needs %s of memory, and the worker can have only %s",
                       bs_label_bytes(bytes).text, bs_label_bytes(most).text);
    if (self->to_follow) {
        /* The image is freed after its upload, but must fit beside the counters until then. */
        const uint64_t kept = counters + (bytes + counters <= most ? FOLLOWER_BYTES : bytes);

        self->to_follow = bs_claim_keep(self->claim, (bs_cost){{kept, FOLLOWER_CONNECTIONS}});
        if (!self->to_follow && self->claim->must_stay)
            return turn_away(self, err);
    }
    return admit_bytes(self, self->to_follow ? bytes + counters : bytes, err);
}

bool bs_admission_may_follow(const bs_claim *claim, bs_error *err)
{
    const bs_cost limits = bs_claim_limits(claim);

    if (!claim->may_not_stay)
        return true;
    return bs_fail(err, BS_ERR_FAILED,
                   "follow fewer filters, raise max_connections, or give the worker more memory",
                   "there is no room to follow this filter, which takes %d connections and %s for "
                   "good: followers and rebuilds share %s connections and %s",
                   FOLLOWER_CONNECTIONS, bs_label_bytes(claim->stay.of[BS_BYTES]).text,
                   bs_label_count(limits.of[BS_CONNECTIONS]).text,
                   bs_label_bytes(limits.of[BS_BYTES]).text);
}
