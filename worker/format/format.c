#include "format/format.h"

#include <inttypes.h>
#include <math.h>

const bs_format *const bs_formats[] = {
    &bs_format_native,
    &bs_format_redisson,
    &bs_format_redisbloom,
    &bs_format_guava,
    &bs_format_bitmap,
    &bs_format_gozero,
    NULL,
};

const char *bs_format_size_setting(const bs_format *format)
{
    return format->sized_in_bits ? "bits" : "capacity";
}

bool bs_shape_check_hashes(const bs_shape *shape, bs_error *err)
{
    return shape->hashes <= BS_MAX_HASHES
           || bs_fail(err, BS_ERR_CONFIG, "raise `error_rate`",
                      "error rate %g needs %" PRIu32 " bits for each member, and the limit is %d",
                      shape->error_rate, shape->hashes, BS_MAX_HASHES);
}

bs_integer_hasher *bs_layout_integer_hasher(const bs_layout *layout)
{
    const bs_format *format = layout->format;

    return format->integer_hasher ? format->integer_hasher(&layout->encoding) : NULL;
}

size_t bs_layout_shard_bytes(const bs_layout *layout)
{
    const bs_format *format = layout->format;

    return format->header_bytes + (layout->shape.bits + 7) / 8 + format->trailer_bytes;
}

double bs_layout_error_rate(const bs_layout *layout, uint64_t members)
{
    const bs_shape *shape = &layout->shape;

    if (layout->format->exact)
        return 0;

    double load = (double)members * shape->hashes / ((double)shape->bits * shape->shards);
    return pow(-expm1(-load), shape->hashes);
}
