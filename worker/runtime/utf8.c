#include "runtime/utf8.h"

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
