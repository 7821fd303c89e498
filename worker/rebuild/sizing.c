#include "rebuild/sizing.h"

#include <inttypes.h>
#include <math.h>

static const double USUAL_ERROR_RATE = 0.01;
/* A share of a tiny set is no room to grow in. */
static const double LEAST_CAPACITY = 1000;

bool bs_sizing_needs_rows(const bs_spec *spec, const bs_shape *live)
{
    (void)live;
    return spec->capacity == 0;
}

bool bs_sizing_plan(const bs_spec *spec, const bs_shape *live, uint64_t rows, bs_layout *layout,
                    bs_error *err)
{
    bs_shape *shape = &layout->shape;

    /* Shards swap one by one, so a member must belong to the same shard before and after. */
    if (spec->shards != 0 && live->shards != 0 && spec->shards != live->shards)
        return bs_fail(
            err, BS_ERR_CONFIG, "remove `shards` to keep that number, or build under a new `key`",
            "`shards` is %" PRIu32 ", but the filter has had %" PRIu32 " since its first build",
            spec->shards, live->shards);
    *shape = (bs_shape){
        .capacity = spec->capacity,
        .error_rate = spec->error_rate > 0 ? spec->error_rate : USUAL_ERROR_RATE,
        .shards = live->shards ? live->shards : spec->shards,
    };
    if (shape->capacity == 0)
        shape->capacity = (uint64_t)fmax(ceil((double)rows * (1 + spec->headroom)), LEAST_CAPACITY);
    return layout->format->plan(layout, err);
}

bool bs_sizing_suits(const bs_spec *spec, const bs_shape *planned, const bs_shape *ideal,
                     uint64_t rows)
{
    /* A second scan is worth it when most of the headroom is gone, or a third of the filter is
     * waste. */
    return planned->capacity == ideal->capacity
           || ((double)rows * (1 + spec->headroom / 4) <= (double)planned->capacity
               && 2 * planned->capacity <= 3 * ideal->capacity);
}
