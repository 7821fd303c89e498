/* A scan may convert every row, so digits go eight at a time: a byte each in a word, the first
 * lowest. */
#include "base/decimal.h"

#include <pthread.h>

enum { FOUR_DIGITS = 10000, EIGHT_DIGITS = 100000000 };

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The digits of each number that has at most four. */
static uint32_t fours[FOUR_DIGITS];
static pthread_once_t fours_known = PTHREAD_ONCE_INIT;

static void learn_fours(void)
{
    for (uint32_t n = 0; n < FOUR_DIGITS; n++)
        fours[n] = n / 1000 | n / 100 % 10 << 8 | n / 10 % 10 << 16 | n % 10 << 24;
}

static inline uint64_t digits_of(uint32_t number)
{
    return fours[number / FOUR_DIGITS] | (uint64_t)fours[number % FOUR_DIGITS] << 32;
}

static inline bs_bytes write_one(int64_t value, uint8_t *end)
{
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    uint8_t *start = end - 8;

    for (; rest >= EIGHT_DIGITS; rest /= EIGHT_DIGITS, start -= 8)
        bs_store_le(start, 8, digits_of((uint32_t)(rest % EIGHT_DIGITS)) + EACH_BYTE('0'));

    const uint64_t first = digits_of((uint32_t)rest);
    bs_store_le(start, 8, first + EACH_BYTE('0'));
    start += __builtin_ctzll(first | UINT64_C(1) << 56) / 8; /* leading zeros, but not the last */
    if (value < 0)
        *--start = '-';
    return (bs_bytes){start, (size_t)(end - start)};
}

void bs_decimal_write(const int64_t *values, size_t count, uint8_t *room, bs_bytes *texts)
{
    pthread_once(&fours_known, learn_fours);
    for (size_t i = 0; i < count; i++)
        texts[i] = write_one(values[i], room + (i + 1) * BS_DECIMAL_ROOM);
}

/* Joins neighbours three times over, in all lanes at once. */
static inline uint64_t number_of(uint64_t digits)
{
    const uint64_t pairs = digits * (10 << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
    const uint64_t halves = pairs * (100 << 16 | 1) >> 16 & 0x0000ffff0000ffff;

    return halves * (UINT64_C(10000) << 32 | 1) >> 32;
}

bool bs_decimal_read(bs_bytes text, int64_t *value)
{
    const bool negative = text.size > 0 && text.data[0] == '-';
    const size_t size = text.size - negative;

    if (size == 0 || size > 19 || (text.data[negative] == '0' && text.size > 1))
        return false;

    /* The first word takes what is over a multiple of eight, behind zeros. */
    const size_t odd = (size - 1) % 8 + 1;
    uint64_t digits = (bs_load_le(text.data + negative, odd) ^ EACH_BYTE('0')) << 8 * (8 - odd);
    uint64_t magnitude = 0;

    for (size_t at = negative + odd;; at += 8) {
        if ((digits | (digits + EACH_BYTE(6))) & EACH_BYTE(0xf0))
            return false;
        magnitude = magnitude * EIGHT_DIGITS + number_of(digits);
        if (at == text.size)
            break;
        digits = bs_load_le64(text.data + at) ^ EACH_BYTE('0');
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}
