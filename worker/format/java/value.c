#include "format/java/value.h"

#include "base/decimal.h"
#include "runtime/utf8.h"

static bool parse_string(bs_java_value *value)
{
    const bs_bytes text = value->text;

    value->units = 0;
    for (size_t at = 0; at < text.size;) {
        uint32_t point;
        const size_t size = bs_utf8_read((bs_bytes){text.data + at, text.size - at}, &point);

        if (size == 0)
            return false;
        value->units += size == 4 ? 2 : 1;
        at += size;
    }
    return true;
}

static bool parse_uuid(bs_java_value *value)
{
    /* A digit's value plus one. Tests would be mispredicted on every other random digit. */
    static const uint8_t hex[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
    };
    static const uint8_t groups[8] = {0, 4, 9, 14, 19, 24, 28, 32}; /* of four digits each */
    const uint8_t *text = value->text.data;
    unsigned seen = 0;

    if (value->text.size != BS_UUID_TEXT || text[8] != '-' || text[13] != '-' || text[18] != '-'
        || text[23] != '-')
        return false;
    for (size_t half = 0; half < 2; half++) {
        uint64_t bits = 0;

#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++) {
            const unsigned digit = hex[text[groups[4 * half + i / 4] + i % 4]] - 1U;

            seen |= digit;
            bits = bits << 4 | digit;
        }
        value->uuid[half] = bits;
    }
    /* Decimal digits and dashes have the lower-case bit already. */
    for (size_t i = 0; i < BS_UUID_TEXT; i += 4)
        bs_store_le(value->uuid_text + i, 4, bs_load_le32(text + i) | 0x20202020);
    value->text.data = value->uuid_text;
    return seen < 16;
}

bool bs_java_convert(bs_java_value *value, bs_error *err)
{
    const bs_type type = value->type;
    const bs_bytes member = value->text;
    const char *expected = NULL;

    switch (type) {
    case BS_TYPE_UNSET:
        break;
    case BS_TYPE_STRING:
        if (!parse_string(value))
            expected = "valid UTF-8";
        break;
    case BS_TYPE_LONG:
        if (!bs_decimal_read(member, &value->number))
            expected = "a 64-bit integer in plain decimal";
        break;
    case BS_TYPE_INTEGER:
        if (!bs_decimal_read(member, &value->number) || value->number < INT32_MIN
            || value->number > INT32_MAX)
            expected = "a 32-bit integer in plain decimal";
        break;
    case BS_TYPE_UUID:
        if (!parse_uuid(value))
            expected = "hexadecimal digits in groups of 8-4-4-4-12";
        break;
    }
    return !expected
           || bs_fail(err, BS_ERR_FAILED,
                      "make `type`, and `codec` or `funnel`, match what the application adds, or "
                      "cast `member` to that type",
                      "a member is not a Java %s: expected %s", bs_type_names[type], expected);
}

size_t bs_java_next_units(const uint8_t **at, uint16_t units[2])
{
    uint32_t point;
    const size_t size =
        bs_utf8_read((bs_bytes){*at, 4}, &point); /* well-formed, so it ends in time */

    *at += size;
    if (size < 4) {
        units[0] = (uint16_t)point;
        return 1;
    }
    units[0] = (uint16_t)(0xd800 + ((point - 0x10000) >> 10));
    units[1] = (uint16_t)(0xdc00 + (point & 0x3ff));
    return 2;
}
