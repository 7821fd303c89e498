#include "source/decode.h"

enum { LONGEST_INTEGER = 20 };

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

bool bs_decode_flush(bs_decoder *decoder, bs_error *err)
{
    size_t count = decoder->count;

    decoder->rows += count;
    decoder->count = 0;
    decoder->stored = 0;
    return count == 0 || decoder->sink.take(decoder->sink.context, decoder->members, count, err);
}

static inline bool emit(bs_decoder *decoder, bs_bytes member, bs_error *err)
{
    decoder->members[decoder->count++] = member;
    return decoder->count < BS_DECODE_BATCH || bs_decode_flush(decoder, err);
}

/* Spells a value so that it ends at `end`, two digits to a division. */
static inline bs_bytes spell(uint64_t value, uint8_t *end)
{
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    const bool negative = value >> 63;
    uint64_t rest = negative ? 0 - value : value;
    uint8_t *start = end;

    do {
        start -= 2;
        memcpy(start, PAIRS + rest % 100 * 2, 2);
        rest /= 100;
    } while (rest > 0);
    if (*start == '0')
        start++;
    if (negative)
        *--start = '-';
    return (bs_bytes){start, (size_t)(end - start)};
}

static inline bool emit_integer(bs_decoder *decoder, const uint8_t *bigint, bs_error *err)
{
    decoder->stored += LONGEST_INTEGER;
    return emit(decoder, spell(bs_load_be(bigint, 8), decoder->storage + decoder->stored), err);
}

/* One length and value. With `keep`, the input will be gone before the batch is full. */
static inline bool take_value(bs_decoder *decoder, bs_bytes *input, bool keep, bs_error *err)
{
    uint64_t length;
    bs_bytes value;

    if (!take_number(input, 4, &length))
        return malformed(err);
    if (length == NULL_LENGTH) {
        decoder->nulls++;
        return true;
    }
    if (!take_bytes(input, length, &value) || (decoder->integers && length != 8))
        return malformed(err);
    if (decoder->integers)
        return emit_integer(decoder, value.data, err);
    if (keep) {
        if (value.size > sizeof decoder->storage - decoder->stored)
            return emit(decoder, value, err) && bs_decode_flush(decoder, err);
        value.data = memcpy(decoder->storage + decoder->stored, value.data, value.size);
        decoder->stored += value.size;
    }
    return emit(decoder, value, err);
}

bool bs_decode_array(bs_decoder *decoder, bs_bytes array, bs_error *err)
{
    uint64_t dimensions;
    uint64_t count;
    bs_bytes skipped;

    /* Dimensions, flags and element type; then the length and the lower bound. */
    if (!take_number(&array, 4, &dimensions) || dimensions != 1 || !take_bytes(&array, 8, &skipped)
        || !take_number(&array, 4, &count) || !take_bytes(&array, 4, &skipped))
        return malformed(err);
    for (; count > 0; count--)
        if (!take_value(decoder, &array, false, err))
            return false;
    return array.size == 0 ? bs_decode_flush(decoder, err) : malformed(err);
}

bool bs_decode_can_split(bs_bytes joined, uint64_t rows)
{
    enum { BLOCK = 128 }; /* a fixed count in a byte, so that compilers vectorise the loop */
    uint64_t parts = 1;
    size_t at = 0;

    for (; at + BLOCK <= joined.size; at += BLOCK) {
        uint8_t found = 0;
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
    const uint8_t *end = joined.data + joined.size;

    for (const uint8_t *start = joined.data;;) {
        const uint8_t *separator = memchr(start, BS_DECODE_SEPARATOR, (size_t)(end - start));
        bs_bytes part = {start, (size_t)((separator ? separator : end) - start)};

        if (bs_bytes_equal(part, null_mark))
            decoder->nulls++;
        else if (!emit(decoder, part, err))
            return false;
        if (!separator)
            return bs_decode_flush(decoder, err);
        start = separator + 1;
    }
}

bool bs_decode_integers(bs_decoder *decoder, bs_bytes packed, uint64_t rows, bs_error *err)
{
    if (packed.size % 8 != 0 || packed.size / 8 > rows)
        return malformed(err);
    for (size_t at = 0; at < packed.size; at += 8)
        if (!emit_integer(decoder, packed.data + at, err))
            return false;
    decoder->nulls += rows - packed.size / 8;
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
