/* Borrowed bytes, a growing buffer, and integers in a stated byte order. */
#ifndef BS_BASE_BYTES_H
#define BS_BASE_BYTES_H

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

/* Accepts only what PostgreSQL and Redis print for a bigint: an optional minus, then digits with
 * no leading zero. */
bool bs_bytes_to_int(bs_bytes text, int64_t *value);

/* The place of the first byte from `at` on that is not zero; bytes.size or more if there is none.
 */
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
/* Empties the buffer and keeps its memory. */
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
