#include "rebuild/cost.h"

#include "runtime/label.h"

enum {
    FOLLOWER_BYTES = 4 << 20,
    FOLLOWER_CONNECTIONS = 2,
    COUNTER_BITS = 4,
    /* A bitmap takes memory only for the ranges of ids that are in use. Few sets use less than one
     * id in 64, which comes to 8 bytes for each. */
    BYTES_PER_ID = 8,
};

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
        const uint64_t share = counters + (bytes + counters <= most ? FOLLOWER_BYTES : bytes);

        self->to_follow =
            bs_claim_for_follower(self->claim, (bs_cost){{share, FOLLOWER_CONNECTIONS}});
        if (!self->to_follow && self->claim->needs_follower)
            return bs_admission_turn_away(self, err);
    }
    return bs_admit_bytes(self, self->to_follow ? bytes + counters : bytes, err);
}

bool bs_admission_may_follow(const bs_claim *claim, bs_error *err)
{
    const bs_cost limits = bs_claim_limits(claim);

    if (!claim->no_room_to_follow)
        return true;
    return bs_fail(err, BS_ERR_FAILED,
                   "follow fewer filters, raise max_connections, or give the worker more memory",
                   "there is no room to follow this filter, which takes %d connections and %s for "
                   "good: followers and rebuilds share %s connections and %s",
                   FOLLOWER_CONNECTIONS, bs_label_bytes(claim->follower_need.of[BS_BYTES]).text,
                   bs_label_count(limits.of[BS_CONNECTIONS]).text,
                   bs_label_bytes(limits.of[BS_BYTES]).text);
}
