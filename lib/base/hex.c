#include "base/hex.h"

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
