#include "budget/admission.h"

enum {
    /* What a rebuild needs in addition to the filter: buffers, a sample, and the captured
     * members. */
    REBUILD_BYTES = 24 << 20,
    /* By default PostgreSQL reserves this many locks for each connection, so a read that needs no
     * more takes nothing from the others. */
    OWN_LOCKS = 64,
};

bool bs_admission_turn_away(bs_admission *self, bs_error *err)
{
    self->turned_away = true;
    return bs_fail(err, BS_ERR_BUSY, "let the other rebuilds finish",
                   "there is no room for this rebuild yet");
}

bool bs_admit_bytes(bs_admission *self, uint64_t bytes, bs_error *err)
{
    const uint64_t locks = bs_source_summarize(self->source).relations;
    const bs_cost cost = {
        {bytes + REBUILD_BYTES, self->connections, locks > OWN_LOCKS ? locks : 0}};

    self->bytes = bytes;
    return !self->claim || bs_claim_raise(self->claim, cost) || bs_admission_turn_away(self, err);
}

bool bs_admit_copy(bs_admission *self, uint64_t bytes, bool *fits, bs_error *err)
{
    *fits = !self->claim || self->bytes + bytes + REBUILD_BYTES <= bs_claim_most_bytes(self->claim);
    return !*fits || bs_admit_bytes(self, self->bytes + bytes, err);
}

bool bs_admit_source(bs_admission *self, bs_error *err)
{
    const size_t of_capture = bs_capture_spec_needs_install(&self->session->spec->capture);
    bs_server_room room;

    if (self->claim) {
        if (!bs_source_measure(self->source, &room, err))
            return false;
        if (self->is_estimate)
            room.of_workers = 0;
        bs_claim_measure(self->claim, room, bs_pg_count_open(), bs_clock_ms());

        const uint64_t limit = bs_claim_limits(self->claim).of[BS_CONNECTIONS];
        self->connections =
            of_capture
            + bs_source_limit_connections(self->source, limit - bs_min(limit, of_capture));
    }
    return bs_admit_bytes(self, 0, err) && bs_source_probe(self->source, err)
           && bs_admit_bytes(self, 0, err);
}
