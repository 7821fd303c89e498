/* Shared by the decoder's tests and its fuzzer: PostgreSQL's side of the wire, and a sink. */
#ifndef BS_TESTS_DECODE_SUPPORT_H
#define BS_TESTS_DECODE_SUPPORT_H

#include "source/decode.h"

static inline void put_number(bs_buffer *wire, size_t size, uint64_t number)
{
    uint8_t bytes[8];

    bs_store_be(bytes, size, number);
    bs_buffer_append(wire, bytes, size);
}

/* A value without data is NULL. */
static inline void put_value(bs_buffer *wire, bs_bytes value)
{
    put_number(wire, 4, value.data ? value.size : UINT32_MAX);
    if (value.data)
        bs_buffer_append(wire, value.data, value.size);
}

static inline void put_array_header(bs_buffer *wire, size_t count)
{
    const uint64_t dimensions_flags_type_length_bound[] = {1, 0, 25, count, 1};

    for (size_t i = 0; i < BS_COUNT(dimensions_flags_type_length_bound); i++)
        put_number(wire, 4, dimensions_flags_type_length_bound[i]);
}

static inline void put_copy_header(bs_buffer *wire)
{
    bs_buffer_append(wire, "PGCOPY\n\377\r\n", 11);
    put_number(wire, 8, 0); /* no flags, no extension */
}

static inline void put_copy_row(bs_buffer *wire, bs_bytes value)
{
    put_number(wire, 2, 1);
    put_value(wire, value);
}

static inline void put_copy_trailer(bs_buffer *wire)
{
    put_number(wire, 2, UINT16_MAX);
}

/* A sink that writes each member to a bs_buffer, as put_value does. */
static inline bool collect(void *buffer, const bs_bytes *members, size_t count, bs_error *err)
{
    if (count == 0 || count > BS_DECODE_BATCH)
        return bs_fail(err, BS_ERR_CONFIG, "", "a batch of %zu", count);
    for (size_t i = 0; i < count; i++)
        put_value(buffer, members[i]);
    return bs_buffer_ok(buffer, err);
}

/* Decodes one message of a COPY and then wipes it, as libpq would free it. */
static inline bool send_copy_message(bs_decoder *decoder, bs_buffer *wire, bs_error *err)
{
    bool ok = bs_decode_copy(decoder, bs_buffer_bytes(wire), err);

    if (wire->data)
        memset(wire->data, '?', wire->size);
    bs_buffer_clear(wire);
    return ok;
}

#endif
