#include "base/decimal.h"

bs_bytes bs_decimal_write(int64_t value, uint8_t room[BS_DECIMAL_ROOM])
{
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    size_t start = BS_DECIMAL_ROOM;

    do {
        room[--start] = (uint8_t)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (value < 0)
        room[--start] = '-';
    return (bs_bytes){room + start, BS_DECIMAL_ROOM - start};
}

bool bs_decimal_read(bs_bytes text, int64_t *value)
{
    const bool negative = text.size > 0 && text.data[0] == '-';
    const size_t digits = text.size - negative;
    uint64_t magnitude = 0;

    if (digits == 0 || digits > 19 || (text.data[negative] == '0' && text.size > 1))
        return false;
    for (size_t i = negative; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        magnitude = magnitude * 10 + (uint64_t)(text.data[i] - '0');
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}
