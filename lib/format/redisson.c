#include "format/redisson.h"

#include "format/highway.h"
#include "format/jackson.h"
#include "format/kryo.h"
#include "format/textbook.h"
#include "format/words.h"

static bool plan(bs_layout *layout, bs_error *err)
{
    bs_shape *shape = &layout->shape;

    shape->shards = 1;
    shape->bits = bs_textbook_bits(shape->capacity, shape->error_rate);
    shape->hashes = bs_textbook_hashes(shape->capacity, shape->bits);
    return bs_textbook_check(layout, BS_REDISSON_MAX_BITS, err);
}

static bs_encoder encoder_for(const bs_encoding *encoding)
{
    const bs_type type = encoding->type == BS_TYPE_UNSET ? BS_TYPE_STRING : encoding->type;

    switch (encoding->codec) {
    case BS_CODEC_KRYO5:
        return (bs_encoder){type, bs_kryo_write};
    case BS_CODEC_JACKSON:
        return (bs_encoder){type, bs_jackson_write};
    case BS_CODEC_JACKSON_4_2:
        return (bs_encoder){type, bs_jackson_4_2_write};
    case BS_CODEC_BYTES:
        return (bs_encoder){0};
    default:
        return bs_encoder_text(type);
    }
}

static bool encode(const bs_encoding *encoding, bs_bytes member, bs_buffer *out, bs_error *err)
{
    return bs_encoder_append(encoder_for(encoding), member, out, err);
}

static bool hash(const bs_encoding *encoding, const bs_bytes *members, size_t count,
                 bs_hash *hashes, bs_error *err)
{
    return bs_encoder_hash(encoder_for(encoding), bs_highway, members, count, hashes, err);
}

static void locate(const bs_layout *layout, const bs_hash *hashes, size_t count,
                   uint64_t *positions)
{
    const bs_modulus bits = bs_modulus_of(layout->shape.bits);
    const uint32_t each = layout->shape.hashes;

    for (size_t i = 0; i < count; i++) {
        /* The step alternates between the two words, starting with the second. */
        const uint64_t both = hashes[i].low ^ hashes[i].high;
        uint64_t step = hashes[i].high;
        uint64_t x = hashes[i].low;

        for (uint32_t j = 0; j < each; j++, x += step, step ^= both)
            *positions++ = bs_remainder(x & INT64_MAX, bits);
    }
}

const bs_format bs_format_redisson = {
    .name = "redisson",
    .storage = BS_STORAGE_REDISSON,
    .fixed_shape = true,
    .typed = true,
    .plan = plan,
    .encode = encode,
    .hash = hash,
    .locate = locate,
};
