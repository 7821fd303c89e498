#include "source/decode.h"

#include "base/decimal.h"

static const uint64_t NULL_LENGTH = UINT32_MAX;

static bool malformed(bs_error *err)
{
    return bs_fail(err, BS_ERR_FAILED, "check whatever stands between bloomswap and PostgreSQL",
                   "PostgreSQL sent rows that cannot be decoded");
}

static inline bool take_bytes(bs_bytes *input, uint64_t size, bs_bytes *taken)
{
    if (size > input->size)
        return false;
    *taken = (bs_bytes){input->data, size};
    input->data += size;
    input->size -= size;
    return true;
}

static inline bool take_number(bs_bytes *input, size_t size, uint64_t *number)
{
    bs_bytes bytes;

    if (!take_bytes(input, size, &bytes))
        return false;
    *number = bs_load_be(bytes.data, size);
    return true;
}

bool bs_decode_check_padding(bs_bytes member, bs_error *err)
{
    return member.size == 0 || member.data[member.size - 1] != ' '
           || bs_fail(err, BS_ERR_CONFIG,
                      "write the member as NAME::text if the application adds it without the "
                      "spaces, or as concat(NAME) if it adds it with them",
                      "the member is a char(n), and a value is padded with spaces");
}

bool bs_decode_flush(bs_decoder *decoder, bs_error *err)
{
    const bs_member_sink *sink = &decoder->sink;
    const size_t count = decoder->count;

    decoder->rows += count;
    decoder->count = 0;
    decoder->stored = 0;
    if (count == 0)
        return true;
    for (size_t i = 0; decoder->fixed_width && i < count; i++)
        if (!bs_decode_check_padding(decoder->members[i], err))
            return false;
    if (decoder->integers && sink->take_integers)
        return sink->take_integers(sink->context, decoder->numbers, count, err);
    for (size_t i = 0; decoder->integers && i < count; i++)
        decoder->members[i] =
            bs_decimal_write(decoder->numbers[i], decoder->storage + i * BS_DECIMAL_ROOM);
    return sink->take(sink->context, decoder->members, count, err);
}

static inline bool emit(bs_decoder *decoder, bs_bytes member, bs_error *err)
{
    decoder->members[decoder->count++] = member;
    return decoder->count < BS_DECODE_BATCH || bs_decode_flush(decoder, err);
}

static inline bool emit_integer(bs_decoder *decoder, bs_bytes value, bs_error *err)
{
    int64_t *number = &decoder->numbers[decoder->count];

    if (value.size == 8)
        *number = (int64_t)bs_load_be(value.data, 8);
    else if (value.size == 4)
        *number = (int32_t)bs_load_be(value.data, 4);
    else if (value.size == 2)
        *number = (int16_t)bs_load_be(value.data, 2);
    else
        return malformed(err);
    return ++decoder->count < BS_DECODE_BATCH || bs_decode_flush(decoder, err);
}

/* Decodes one length and its value. Pass `must_copy` if the input will be gone before the batch is
 * full. */
static inline bool take_value(bs_decoder *decoder, bs_bytes *input, bool must_copy, bs_error *err)
{
    uint64_t length;
    bs_bytes value;

    if (!take_number(input, 4, &length))
        return malformed(err);
    if (length == NULL_LENGTH) {
        decoder->nulls++;
        return true;
    }
    if (!take_bytes(input, length, &value))
        return malformed(err);
    if (decoder->integers)
        return emit_integer(decoder, value, err);
    if (must_copy) {
        if (value.size > sizeof decoder->storage - decoder->stored)
            return emit(decoder, value, err) && bs_decode_flush(decoder, err);
        value.data = memcpy(decoder->storage + decoder->stored, value.data, value.size);
        decoder->stored += value.size;
    }
    return emit(decoder, value, err);
}

/* Dimensions, flags and element type; then, unless it is empty, the length and lower bound. */
static bool take_array_header(bs_bytes *array, uint64_t *count)
{
    uint64_t dimensions;
    bs_bytes skipped;

    *count = 0;
    if (!take_number(array, 4, &dimensions) || dimensions > 1 || !take_bytes(array, 8, &skipped))
        return false;
    return dimensions == 0 || (take_number(array, 4, count) && take_bytes(array, 4, &skipped));
}

bool bs_decode_array_is_narrow(bs_bytes array, size_t width)
{
    uint64_t count, length;
    bs_bytes value;

    for (bool ok = take_array_header(&array, &count); ok && take_number(&array, 4, &length);) {
        if (length == NULL_LENGTH)
            continue;
        if (length >= width)
            return false;
        ok = take_bytes(&array, length, &value);
    }
    return true;
}

bool bs_decode_array(bs_decoder *decoder, bs_bytes array, bs_error *err)
{
    uint64_t count;

    if (!take_array_header(&array, &count))
        return malformed(err);
    for (; count > 0; count--)
        if (!take_value(decoder, &array, false, err))
            return false;
    return array.size == 0 ? bs_decode_flush(decoder, err) : malformed(err);
}

bool bs_decode_joined_is_narrow(bs_bytes joined, size_t width)
{
    for (size_t at = 0; joined.size - at >= width;) {
        const uint8_t *last = memrchr(joined.data + at, BS_DECODE_SEPARATOR, width);

        if (!last)
            return false;
        at = (size_t)(last + 1 - joined.data);
    }
    return true;
}

bool bs_decode_can_split(bs_bytes joined, uint64_t rows)
{
    enum { BLOCK = 64 };
    uint64_t parts = 1;
    size_t at = 0;

    for (; at + BLOCK <= joined.size; at += BLOCK) {
        uint8_t found = 0; /* a fixed count in a byte, so that compilers vectorise the loop */
        for (size_t i = 0; i < BLOCK; i++)
            found = (uint8_t)(found + (joined.data[at + i] == BS_DECODE_SEPARATOR));
        parts += found;
    }
    for (; at < joined.size; at++)
        parts += joined.data[at] == BS_DECODE_SEPARATOR;
    return parts == rows;
}

bool bs_decode_joined(bs_decoder *decoder, bs_bytes joined, bs_bytes null_mark, bs_error *err)
{
    for (size_t at = 0; at <= joined.size;) {
        const uint8_t *start = joined.data + at;
        const uint8_t *end = memchr(start, BS_DECODE_SEPARATOR, joined.size - at);
        const bs_bytes part = {start, end ? (size_t)(end - start) : joined.size - at};

        if (bs_bytes_equal(part, null_mark))
            decoder->nulls++;
        else if (!emit(decoder, part, err))
            return false;
        at += part.size + 1;
    }
    return bs_decode_flush(decoder, err);
}

static bool take_copy_header(bs_bytes *message)
{
    static const uint8_t SIGNATURE[] = "PGCOPY\n\377\r\n";
    bs_bytes bytes;
    uint64_t flags;
    uint64_t extension;

    return take_bytes(message, sizeof SIGNATURE, &bytes)
           && memcmp(bytes.data, SIGNATURE, sizeof SIGNATURE) == 0
           && take_number(message, 4, &flags) && flags >> 16 == 0
           && take_number(message, 4, &extension) && take_bytes(message, extension, &bytes);
}

bool bs_decode_copy(bs_decoder *decoder, bs_bytes message, bs_error *err)
{
    uint64_t columns;

    if (!decoder->copy_started && !take_copy_header(&message))
        return malformed(err);
    decoder->copy_started = true;
    while (message.size > 0) {
        if (decoder->copy_ended || !take_number(&message, 2, &columns)
            || (columns != 1 && columns != UINT16_MAX))
            return malformed(err);
        decoder->copy_ended = columns == UINT16_MAX;
        if (!decoder->copy_ended && !take_value(decoder, &message, true, err))
            return false;
    }
    return true;
}
