#include "format/windows.h"

#include <math.h>

/* The windows are spread out, since a 32-bit hash favours the start of a filter. */
enum { SAMPLE_BYTES = 1 << 20, SAMPLE_WINDOWS = 64, WIDEST_BYTES = 512 << 10 };

bs_windows bs_windows_over(const bs_layout *layout, uint64_t bytes, bool whole)
{
    const bs_format *format = layout->format;
    const uint32_t shards = layout->shape.shards;
    const uint64_t planned = format->exact ? 1 : (layout->shape.bits + 7) / 8;
    /* A string without a header may be longer than the settings say. */
    const uint64_t span = format->header_bytes == 0 && bytes > planned ? bytes : planned;

    if (whole || format->exact || span <= SAMPLE_BYTES / shards) {
        const uint64_t bits = span > planned ? 8 * span : layout->shape.bits;

        return (bs_windows){layout,        shards * ((span - 1) / WIDEST_BYTES + 1),
                            shards * bits, true,
                            span,          WIDEST_BYTES};
    }

    const uint64_t count = (uint64_t)shards * ((SAMPLE_WINDOWS - 1) / shards + 1);
    const uint64_t width = SAMPLE_BYTES / count;
    return (bs_windows){layout, count, 8 * count * width, false, span, width};
}

bs_window bs_windows_at(const bs_windows *windows, uint64_t index)
{
    const uint64_t each = windows->count / windows->layout->shape.shards;
    const size_t at =
        windows->whole ? index % each * windows->width : index % each * windows->span / each;

    return (bs_window){(uint32_t)(index / each), windows->layout->format->header_bytes + at,
                       bs_min(windows->width, windows->span - at)};
}

double bs_windows_members(const bs_windows *windows, uint64_t set, uint64_t among)
{
    const bs_shape *shape = &windows->layout->shape;

    if (windows->layout->format->exact || set == 0)
        return (double)set;

    /* A filter with no clear bit could hold any number, and gets the least that is likely. */
    const double fill = fmin((double)set, (double)among - 0.5) / (double)among;
    return -log1p(-fill) * (double)shape->bits * shape->shards / shape->hashes;
}

uint64_t bs_bits_in_both(bs_bytes one, bs_bytes other)
{
    const size_t size = bs_min(one.size, other.size);
    uint64_t set = 0;
    size_t at = 0;

    for (; at + 8 <= size; at += 8)
        set += (uint64_t)__builtin_popcountll(bs_load_le(one.data + at, 8)
                                              & bs_load_le(other.data + at, 8));
    for (; at < size; at++)
        set += (uint64_t)__builtin_popcount(one.data[at] & other.data[at]);
    return set;
}
