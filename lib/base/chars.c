#include "base/chars.h"

size_t bs_utf8_read(bs_bytes text, uint32_t *point)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t lead = text.data[0];
    const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;

    *point = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead > 0xf4 || size > text.size)
        return 0;

    *point &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (text.data[i] & 0x3fU);
    }

    const bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < least[size] || *point > 0x10ffff || surrogate ? 0 : size;
}

static int hex_value(uint8_t digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 0x20;
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

int bs_hex_read(const uint8_t digits[2])
{
    const int high = hex_value(digits[0]);
    const int low = hex_value(digits[1]);

    return high < 0 || low < 0 ? -1 : high << 4 | low;
}
