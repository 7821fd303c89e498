/* Guava's hashing over SETBIT and GETBIT, in the variants that applications copy. */
#include <math.h>

#include "format/bloom_sizing.h"
#include "format/hash/hash.h"
#include "format/java/encoder.h"

static bool plan(bs_layout *layout, bs_error *err)
{
    const bs_strategy strategy = layout->encoding.strategy;
    bs_shape *shape = &layout->shape;
    const uint64_t bits = bs_bloom_bits(shape->capacity, shape->error_rate);

    shape->shards = 1;
    if (strategy == BS_STRATEGY_HELPER64 || strategy == BS_STRATEGY_HELPER32) {
        /* The helpers keep the size in an int, and Java's cast saturates. */
        shape->bits = bits < INT32_MAX ? bits : INT32_MAX;
        shape->hashes = bs_bloom_hashes(shape->capacity, shape->bits);
    } else {
        /* Older Guava derives the number of hashes from the size, newer from the rate alone.
         * Where they differ, the larger sets every bit that either version reads. */
        shape->bits = (bits + 63) / 64 * 64;
        shape->hashes = (uint32_t)fmax(bs_bloom_hashes(shape->capacity, bits),
                                       floor(-log(shape->error_rate) / M_LN2 + 0.5));
    }
    return bs_bloom_check(layout, BS_MAX_STRING_BITS, err);
}

static uint8_t *write_twice(const bs_java_value *value, uint8_t *out)
{
    return bs_put(bs_put(out, value->text), value->text);
}

static uint8_t *write_utf16(const bs_java_value *value, uint8_t *out)
{
    const bs_bytes text = value->text;

    if (value->units == text.size) {
        for (size_t i = 0; i < text.size; i++)
            out = bs_store_le(out, 2, text.data[i]);
        return out;
    }
    for (const uint8_t *at = text.data; at < text.data + text.size;) {
        uint16_t units[2];

        for (size_t i = 0, count = bs_java_next_units(&at, units); i < count; i++)
            out = bs_store_le(out, 2, units[i]);
    }
    return out;
}

static uint8_t *write_number(const bs_java_value *value, uint8_t *out)
{
    const uint64_t number = (uint64_t)value->number;

    return value->type == BS_TYPE_LONG ? bs_store_le(out, 8, number) : bs_store_le(out, 4, number);
}

/* The string funnels take toString() of any type. The others decide the type themselves. */
static bs_encoder encoder_for(const bs_encoding *encoding)
{
    const bs_type type = encoding->type == BS_TYPE_UNSET ? BS_TYPE_STRING : encoding->type;

    switch (encoding->funnel) {
    case BS_FUNNEL_STRING:
        return bs_encoder_text(type);
    case BS_FUNNEL_STRING_TWICE:
        return (bs_encoder){type == BS_TYPE_STRING ? BS_TYPE_UNSET : type, write_twice};
    case BS_FUNNEL_UNENCODED_CHARS:
        return (bs_encoder){type, write_utf16};
    case BS_FUNNEL_LONG:
        return (bs_encoder){BS_TYPE_LONG, write_number};
    case BS_FUNNEL_INTEGER:
        return (bs_encoder){BS_TYPE_INTEGER, write_number};
    default:
        return type == BS_TYPE_LONG || type == BS_TYPE_INTEGER ? (bs_encoder){type, write_number}
                                                               : bs_encoder_text(type);
    }
}

static bool encode(const bs_encoding *encoding, bs_bytes member, bs_buffer *out, bs_error *err)
{
    return bs_encoder_append(encoder_for(encoding), member, out, err);
}

static bool hash(const bs_encoding *encoding, const bs_bytes *members, size_t count,
                 bs_hash *hashes, bs_error *err)
{
    return bs_encoder_hash(encoder_for(encoding), bs_murmur3, members, count, hashes, err);
}

static void locate_64(bs_hash value, const bs_shape *shape, uint64_t *positions)
{
    uint64_t x = value.low;

    for (uint32_t j = 0; j < shape->hashes; j++, x += value.high)
        positions[j] = (x & INT64_MAX) % shape->bits;
}

/* Uses the halves of the first word only, and starts one step in. A negative int is inverted. */
static void locate_32(bs_hash value, const bs_shape *shape, uint64_t *positions)
{
    const uint32_t step = (uint32_t)(value.low >> 32);
    uint32_t x = (uint32_t)value.low + step;

    for (uint32_t j = 0; j < shape->hashes; j++, x += step)
        positions[j] = (x > INT32_MAX ? ~x : x) % shape->bits;
}

static void locate(const bs_layout *layout, bs_hash hash, uint64_t *positions)
{
    const bs_strategy strategy = layout->encoding.strategy;

    if (strategy == BS_STRATEGY_MITZ32 || strategy == BS_STRATEGY_HELPER32)
        locate_32(hash, &layout->shape, positions);
    else
        locate_64(hash, &layout->shape, positions);
}

const bs_format bs_format_guava = {
    .name = "guava",
    .storage = "string",
    .fixed_shape = true,
    .typed = true,
    .has_funnel = true,
    .plan = plan,
    .encode = encode,
    .hash = hash,
    .locate = locate,
};
