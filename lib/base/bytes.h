/* Borrowed bytes, a growing buffer, and integers in a stated byte order. */
#ifndef BS_BASE_BYTES_H
#define BS_BASE_BYTES_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

typedef struct {
    const uint8_t *data;
    size_t size;
} bs_bytes;

static inline bs_bytes bs_text(const char *text)
{
    return (bs_bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bs_bytes_equal(bs_bytes a, bs_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline size_t bs_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Returns the index of the first byte from `at` on that is not zero, or at least bytes.size if
 * there is none. */
size_t bs_bytes_skip_zeros(bs_bytes bytes, size_t at);

static inline uint64_t bs_load_be(const uint8_t *from, size_t size)
{
    uint64_t value = 0;

    /* Unrolled, a constant size becomes one load. */
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        value = value << 8 | from[i];
    return value;
}

static inline void bs_store_be(uint8_t *to, size_t size, uint64_t value)
{
    for (size_t i = size; i-- > 0; value >>= 8)
        to[i] = (uint8_t)value;
}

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

/* Starts as {0}. A failed allocation is remembered, so a caller appends freely and asks
 * bs_buffer_ok once. The contents are always followed by a NUL. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} bs_buffer;

void bs_buffer_append(bs_buffer *buffer, const void *data, size_t size);
void bs_buffer_printf(bs_buffer *buffer, const char *format, ...) BS_PRINTF(2, 3);
/* Empties the buffer and forgets a failed allocation, but does not free its memory. */
void bs_buffer_clear(bs_buffer *buffer);
bool bs_buffer_ok(const bs_buffer *buffer, bs_error *err);
/* Leaves the buffer as {0}. */
void bs_buffer_free(bs_buffer *buffer);

static inline const char *bs_buffer_text(const bs_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

static inline bs_bytes bs_buffer_bytes(const bs_buffer *buffer)
{
    return (bs_bytes){(const uint8_t *)bs_buffer_text(buffer), buffer->size};
}

#endif
