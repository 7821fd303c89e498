#include "format/bloom_sizing.h"

#include <inttypes.h>
#include <math.h>

uint64_t bs_bloom_bits(uint64_t capacity, double error_rate)
{
    return (uint64_t)fmin(-(double)capacity * log(error_rate) / (M_LN2 * M_LN2), 0x1p63);
}

uint32_t bs_bloom_hashes(uint64_t capacity, uint64_t bits)
{
    return (uint32_t)fmax(1, floor((double)bits / (double)capacity * M_LN2 + 0.5));
}

/* Bisects, since inverting the formula can round to the wrong side of the limit. */
static uint64_t largest_capacity(const bs_shape *too_large, uint64_t most_bits)
{
    uint64_t fits = 0;

    for (uint64_t over = too_large->capacity; over - fits > 1;) {
        const uint64_t middle = fits + (over - fits) / 2;

        if (bs_bloom_bits(middle, too_large->error_rate) <= most_bits)
            fits = middle;
        else
            over = middle;
    }
    return fits;
}

bool bs_bloom_check(const bs_layout *layout, uint64_t most_bits, bs_error *err)
{
    const bs_shape *shape = &layout->shape;

    if (shape->bits == 0)
        return bs_fail(err, BS_ERR_CONFIG, "raise `capacity` or lower `error_rate`",
                       "capacity %" PRIu64 " at error rate %g makes a %s filter of no bits",
                       shape->capacity, shape->error_rate, layout->format->name);
    if (shape->bits > most_bits)
        return bs_fail(err, BS_ERR_CONFIG,
                       "lower `capacity`, raise `error_rate`, or use format native, which shards",
                       "%" PRIu64 " members at error rate %g need %" PRIu64 " bits, and a %s "
                       "filter holds %" PRIu64 ": the largest capacity that fits is %" PRIu64,
                       shape->capacity, shape->error_rate, shape->bits, layout->format->name,
                       most_bits, largest_capacity(shape, most_bits));
    return bs_shape_check_hashes(shape, err);
}
