#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

size_t bs_bytes_skip_zeros(bs_bytes bytes, size_t at)
{
    static const uint8_t ZEROS[512];

    while (at + sizeof ZEROS <= bytes.size && memcmp(bytes.data + at, ZEROS, sizeof ZEROS) == 0)
        at += sizeof ZEROS;
    while (at < bytes.size && bytes.data[at] == 0)
        at++;
    return at;
}

static bool reserve(bs_buffer *buffer, size_t more)
{
    if (buffer->failed || more > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return false;
    }
    if (buffer->size + more < buffer->capacity)
        return true;

    size_t capacity = 2 * buffer->size + more + 64;
    char *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void bs_buffer_append(bs_buffer *buffer, const void *data, size_t size)
{
    if (!reserve(buffer, size))
        return;
    if (size > 0)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void bs_buffer_printf(bs_buffer *buffer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (!reserve(buffer, (size_t)size))
        return;
    va_start(args, format);
    (void)vsnprintf(buffer->data + buffer->size, (size_t)size + 1, format, args);
    va_end(args);
    buffer->size += (size_t)size;
}

void bs_buffer_clear(bs_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
    if (buffer->data)
        buffer->data[0] = '\0';
}

bool bs_buffer_ok(const bs_buffer *buffer, bs_error *err)
{
    if (buffer->failed)
        bs_error_no_memory(err);
    return !buffer->failed;
}

void bs_buffer_free(bs_buffer *buffer)
{
    free(buffer->data);
    *buffer = (bs_buffer){0};
}
