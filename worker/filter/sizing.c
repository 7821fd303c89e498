#include "filter/sizing.h"

#include <inttypes.h>
#include <math.h>

/* `headroom` is a share of the rows, which gives a tiny set no room to grow in. */
static const double LEAST_CAPACITY = 1000;

/* Whether the format's clients store the filter's shape in Redis, and have done so. */
static bool is_adoptable(const bs_format *format, const bs_shape *live)
{
    return bs_storage_of(format)->name_config && live->bits > 0;
}

bool bs_sizing_needs_rows(const bs_spec *spec, const bs_shape *live)
{
    const bs_format *format = spec->format;

    return (spec->capacity == 0 || format->scales) && !format->exact && !format->sized_in_bits
           && !is_adoptable(format, live);
}

static uint64_t choose_capacity(const bs_spec *spec, const bs_shape *live, uint64_t rows)
{
    const double roomy = fmax(ceil((double)rows * (1 + spec->headroom)), LEAST_CAPACITY);

    if (spec->capacity > 0 && spec->format->scales && rows > spec->capacity)
        return (uint64_t)roomy;
    if (spec->capacity > 0 || spec->format->exact)
        return spec->capacity;
    if (is_adoptable(spec->format, live) && live->capacity > 0)
        return live->capacity;
    /* The application keeps the room that it reserved for its own adds. */
    return (uint64_t)fmax(roomy, (double)live->capacity);
}

static double choose_error_rate(const bs_spec *spec, const bs_shape *live)
{
    if (spec->error_rate > 0 || spec->format->exact)
        return spec->error_rate;
    return live->error_rate > 0 ? live->error_rate : BS_USUAL_ERROR_RATE;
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
        .capacity = choose_capacity(spec, live, rows),
        .error_rate = choose_error_rate(spec, live),
        .shards = live->shards ? live->shards : spec->shards,
        .bits = spec->bits,
    };
    /* Clients go by the stored size, whatever formula it came from. */
    if (is_adoptable(spec->format, live)
        && (spec->capacity == 0 || spec->capacity == live->capacity)
        && (spec->error_rate == 0 || spec->error_rate == live->error_rate)) {
        shape->bits = live->bits;
        shape->hashes = live->hashes;
        return true;
    }
    return layout->format->plan(layout, err);
}

bool bs_sizing_reuse_capacity(const bs_spec *spec, const bs_shape *live, uint64_t last_capacity,
                              bs_layout *layout, bs_error *err)
{
    const double wanted = (double)layout->shape.capacity;
    const double slack = wanted / (1 + spec->headroom) * spec->headroom / 4;
    bs_spec kept = *spec;

    if (spec->capacity > 0 || live->capacity > 0 || fabs((double)last_capacity - wanted) > slack)
        return true;
    kept.capacity = last_capacity;
    return bs_sizing_plan(&kept, live, 0, layout, err);
}

bool bs_sizing_is_a_guess(const bs_spec *spec, const bs_shape *live)
{
    return spec->format->fixed_shape && live->bits == 0 && spec->bits == 0
           && (spec->capacity == 0 || spec->error_rate == 0);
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

bool bs_sizing_live(const bs_spec *spec, const bs_live *live, bs_layout *layout, bs_error *err)
{
    if (live->shape.bits == 0)
        return bs_sizing_plan(spec, &live->shape, 0, layout, err);
    layout->shape = live->shape;
    return true;
}
