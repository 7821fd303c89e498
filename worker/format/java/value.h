/* A member as the Java object that an application holds. */
#ifndef BS_FORMAT_JAVA_VALUE_H
#define BS_FORMAT_JAVA_VALUE_H

#include "base/bytes.h"
#include "format/encoding.h"

enum { BS_UUID_TEXT = 36 };

/* Do not copy this struct, since `text` may point into it. */
typedef struct {
    bs_type type;
    bs_bytes text;    /* toString(), in UTF-8 */
    size_t units;     /* its length in UTF-16; equal to text.size only for ASCII */
    int64_t number;   /* Long and Integer */
    uint64_t uuid[2]; /* the most significant half first */
    uint8_t uuid_text[BS_UUID_TEXT];
} bs_java_value;

/* The slow part of bs_java_parse. */
bool bs_java_convert(bs_java_value *value, bs_error *err);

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

static inline uint64_t bs_mark_non_ascii(uint64_t word)
{
    return word;
}

/* Reads PostgreSQL's text form, and also a UUID in upper case. Borrows member. With
 * BS_TYPE_UNSET any bytes will do, and only `text` is filled. */
static inline bool bs_java_parse(bs_type type, bs_bytes member, bs_java_value *value, bs_error *err)
{
    value->type = type;
    value->text = member;
    value->units = member.size;
    return (type == BS_TYPE_STRING && !bs_any_marked(member, bs_mark_non_ascii))
           || bs_java_convert(value, err);
}

/* Writes the character at *at as one or two UTF-16 units, returns how many, and moves past it.
 * The text must come from bs_java_parse. */
size_t bs_java_next_units(const uint8_t **at, uint16_t units[2]);

#endif
