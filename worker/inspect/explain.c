#include "inspect/explain.h"

#include "store/live_bits.h"

static bool encode(bs_bytes member, bs_explanation *self, bs_error *err)
{
    const bs_layout *layout = &self->layout;

    if (!layout->format->encode)
        bs_buffer_append(&self->hashed, member.data, member.size);
    else if (!layout->format->encode(&layout->encoding, member, &self->hashed, err))
        return false;
    return bs_buffer_ok(&self->hashed, err);
}

static bool read_bits(bs_store *store, bs_hash hash, bs_explanation *self, bs_error *err)
{
    uint64_t offsets[BS_MAX_HASHES];

    bs_live_bits_request(store, &self->layout, hash, offsets);
    if (!bs_store_run(store, err))
        return false;
    self->bit_count = self->layout.shape.hashes;
    for (uint32_t i = 0; i < self->bit_count; i++) {
        self->bits[i].offset = offsets[i];
        self->bits[i].set = bs_live_bit_is_set(store, i);
    }
    return true;
}

static bool explain(bs_session *session, bs_bytes member, bs_explanation *self, bs_error *err)
{
    bs_store *store = session->store;
    bs_hash hash;

    if (!bs_lookup_layout(session, &self->layout, err) || !encode(member, self, err)
        || !store->format->hash(&self->layout.encoding, &member, 1, &hash, err))
        return false;
    if (store->storage->has_bits && !session->view.live.mixed && !read_bits(store, hash, self, err))
        return false;
    bs_key_spell(bs_store_key(store, bs_shard_of(hash, self->layout.shape.shards), BS_KEY_LIVE),
                 &self->key);
    return bs_buffer_ok(&self->key, err)
           && bs_lookup_contains(session, &member, 1, &self->answer, err);
}

bool bs_explain(const bs_spec *spec, bs_bytes member, bs_explanation *explanation, bs_error *err)
{
    bs_session *session = bs_session_new(spec, (bs_observer){0}, NULL, err);

    *explanation = (bs_explanation){.answer = BLOOMSWAP_UNAVAILABLE};

    const bool ok = session && explain(session, member, explanation, err);
    bs_session_free(session);
    return ok;
}

void bs_explanation_free(bs_explanation *explanation)
{
    bs_buffer_free(&explanation->hashed);
    bs_buffer_free(&explanation->key);
}
