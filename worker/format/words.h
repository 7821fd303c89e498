/* Arithmetic on 64-bit words that the hashes and formats share. */
#ifndef BS_FORMAT_WORDS_H
#define BS_FORMAT_WORDS_H

#include "format/format.h"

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
    for (; text.size > 32; text.data += 8, text.size -= 8)
        marks |= mark(bs_load_le64(text.data));

    const uint8_t *last = text.data + text.size - 8;
    const size_t gap = (text.size - 6) / 3;
    marks |= mark(bs_load_le64(text.data)) | mark(bs_load_le64(text.data + gap))
             | mark(bs_load_le64(last - gap)) | mark(bs_load_le64(last));
    return marks & BS_TOP_BITS;
}

static inline uint64_t bs_rotate_left(uint64_t word, unsigned by)
{
    return word << by | word >> (64 - by);
}

#endif
