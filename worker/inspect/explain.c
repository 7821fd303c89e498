#include "inspect/explain.h"

#include "native/keys.h"

static bool encode(bs_bytes member, bs_explanation *self, bs_error *err)
{
    const bs_layout *layout = &self->layout;

    if (!layout->format->encode)
        bs_buffer_append(&self->hashed, member.data, member.size);
    else if (!layout->format->encode(&layout->encoding, member, &self->hashed, err))
        return false;
    return bs_buffer_ok(&self->hashed, err);
}

static bool read_bits(bs_redis *redis, bs_hash hash, bs_explanation *self, bs_error *err)
{
    const bs_layout *layout = &self->layout;
    uint64_t positions[BS_MAX_HASHES];

    layout->format->locate(layout, &hash, 1, positions);
    self->bit_count = layout->shape.hashes;
    bs_redis_command(redis, self->key.data, "BITFIELD_RO");
    bs_redis_text(redis, self->key.data);
    for (uint32_t i = 0; i < self->bit_count; i++) {
        self->bits[i].offset = 8 * layout->format->header_bytes + positions[i];
        bs_redis_text(redis, "GET");
        bs_redis_text(redis, "u1");
        bs_redis_int(redis, (int64_t)self->bits[i].offset);
    }
    if (!bs_redis_run(redis, err))
        return false;
    for (uint32_t i = 0; i < self->bit_count; i++)
        self->bits[i].set = bs_reply_int(bs_reply_at(bs_redis_reply(redis, 0), i)) != 0;
    return true;
}

static bool explain(bs_lookup *lookup, const bs_spec *spec, bs_bytes member, bs_explanation *self,
                    bs_error *err)
{
    bs_redis *redis = bs_lookup_redis(lookup);
    const bs_format *format = spec->format;
    bs_live live;
    bs_hash hash;

    if (!bs_lookup_layout(lookup, &self->layout, err) || !encode(member, self, err)
        || !format->hash(&self->layout.encoding, &member, 1, &hash, err)
        || !bs_live_inspect(redis, spec->key, format, 1, &live, err))
        return false;
    bs_key_shard(spec->key, bs_shard_of(hash, self->layout.shape.shards), &self->key);
    return bs_buffer_ok(&self->key, err)
           && (format->storage == BS_STORAGE_MODULE || live.mixed
               || read_bits(redis, hash, self, err))
           && bs_lookup_contains(lookup, &member, 1, &self->answer, err);
}

bool bs_explain(const bs_spec *spec, bs_bytes member, bs_explanation *explanation, bs_error *err)
{
    *explanation = (bs_explanation){.answer = BLOOMSWAP_UNAVAILABLE};

    bs_lookup *lookup = bs_lookup_new(spec, err);
    const bool ok = lookup && explain(lookup, spec, member, explanation, err);
    bs_lookup_free(lookup);
    return ok;
}

void bs_explanation_free(bs_explanation *explanation)
{
    bs_buffer_free(&explanation->hashed);
    bs_buffer_free(&explanation->key);
}
