/* Guesses the size of a filter that is a bare string, with no header or config beside it. Redis
 * records no size for it, but the last set bit lies just below the size, and people choose round
 * numbers. Nothing here does I/O. */
#ifndef BS_ADOPT_SIZES_H
#define BS_ADOPT_SIZES_H

#include "format/format.h"

/* The settings that give a size. */
typedef struct {
    const bs_format *format;
    uint64_t capacity, bits;
    double error_rate;
} bs_size;

enum { BS_MOST_SIZES = 48 };

/* Fills `sizes` for a string with `set` set bits, the last of them at offset `last`, and returns
 * how many it wrote. The plain bitmap comes first, and then the roundest sizes. */
size_t bs_sizes_guess(uint64_t last, uint64_t set, bs_size sizes[BS_MOST_SIZES]);

#endif
