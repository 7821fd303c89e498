/* Arithmetic on 64-bit words that the hashes and formats share. */
#ifndef BS_FORMAT_WORDS_H
#define BS_FORMAT_WORDS_H

#include <endian.h>

#include "format/format.h"

static inline uint64_t bs_load_le64(const uint8_t *from)
{
    uint64_t word = 0;

    memcpy(&word, from, sizeof word);
    return le64toh(word);
}

static inline uint64_t bs_load_le32(const uint8_t *from)
{
    uint32_t word = 0;

    memcpy(&word, from, sizeof word);
    return le32toh(word);
}

/* Reads up to 8 bytes and nothing past them, by overlapping loads in place of a loop. */
static inline uint64_t bs_load_le(const uint8_t *from, size_t size)
{
    if (size >= 4)
        return bs_load_le32(from) | bs_load_le32(from + size - 4) << 8 * (size - 4);
    if (size == 0)
        return 0;
    return from[0] | (uint64_t)from[size / 2] << 8 * (size / 2)
           | (uint64_t)from[size - 1] << 8 * (size - 1);
}

/* The top bit of each of a word's bytes. */
#define BS_TOP_BITS UINT64_C(0x8080808080808080)

/* Whether `mark` sets a top bit for any word of the text. Words overlap, so that a text of 8 to 32
 * bytes takes the same branches whatever its size, and a shorter one is padded with letters. */
static inline bool bs_any_marked(bs_bytes text, uint64_t (*mark)(uint64_t word))
{
    uint64_t marks = 0;

    if (text.size < 8)
        return mark(bs_load_le(text.data, text.size) | 0x6161616161616161U << 8 * text.size)
               & BS_TOP_BITS;
    for (size_t at = 0; at < text.size; at += 32) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            marks |= mark(bs_load_le64(text.data + bs_min(at + 8 * i, text.size - 8)));
    }
    return marks & BS_TOP_BITS;
}

/* Writes the low `size` bytes, and returns their end. */
static inline uint8_t *bs_store_le(uint8_t *to, size_t size, uint64_t value)
{
    const uint64_t word = htole64(value);

    memcpy(to, &word, size);
    return to + size;
}

static inline uint64_t bs_rotate_left(uint64_t word, unsigned by)
{
    return word << by | word >> (64 - by);
}

/* A divisor made ready for many remainders. */
typedef struct {
    uint64_t divisor, reciprocal;
} bs_modulus;

static inline bs_modulus bs_modulus_of(uint64_t divisor)
{
    return (bs_modulus){divisor, UINT64_MAX / divisor};
}

/* x % divisor by Barrett reduction: the estimated quotient is short by one at most. */
static inline uint64_t bs_remainder(uint64_t x, bs_modulus modulus)
{
    const uint64_t rest = x - bs_scale(x, modulus.reciprocal) * modulus.divisor;

    return rest >= modulus.divisor ? rest - modulus.divisor : rest;
}

#endif
