/* bloomswap's own format, as the worker builds it. */
#include <inttypes.h>
#include <math.h>

#include "format/format.h"

/* Redis allocates, replicates and frees a string of this size in about a millisecond. */
static const double USUAL_SHARD_BITS = 8.0 * (4 << 20) - 8192;

/* The fewest bits a member at which a whole number of hashes reaches the error rate. */
static double bits_per_member(double error_rate, uint32_t *hashes)
{
    double best = INFINITY;

    for (uint32_t k = 1; k <= BS_MAX_HASHES; k++) {
        double bits = k / -log1p(-pow(error_rate, 1.0 / k));
        if (bits < best) {
            best = bits;
            *hashes = k;
        }
    }
    return best;
}

static bool plan(bs_layout *layout, bs_error *err)
{
    bs_shape *shape = &layout->shape;
    const double each = bits_per_member(shape->error_rate, &shape->hashes);
    /* The formula gives the mean rate. One per cent more, and a word more for the tiny filters
     * whose fill varies most, keep the rate of an actual filter under it too. */
    const double total = 1.01 * each * (double)shape->capacity;

    if (shape->shards == 0)
        shape->shards = (uint32_t)fmax(1, fmin(ceil(total / USUAL_SHARD_BITS), BS_MAX_SHARDS));

    /* Members spread unevenly, and a full shard costs more than an empty one saves. Room for half
     * as many more members as there are hashes makes up for it. */
    const double spare = shape->shards > 1 ? 0.5 * shape->hashes * each : 0;
    const double bits = 64 * (ceil((total / shape->shards + spare) / 64) + 1);
    if (bits > (double)BS_NATIVE_MAX_BITS)
        return bs_fail(err, BS_ERR_CONFIG,
                       "raise `error_rate`, or build under a new `key` with more `shards`",
                       "%" PRIu64 " members at error rate %g need more than Redis's 512 MB in "
                       "each of %" PRIu32 " shards",
                       shape->capacity, shape->error_rate, shape->shards);
    shape->bits = (uint64_t)bits;
    return true;
}

static bool hash(const bs_encoding *encoding, const bs_bytes *members, size_t count,
                 bs_hash *hashes, bs_error *err)
{
    (void)encoding;
    (void)err;
    bs_native_hash(members, count, hashes);
    return true;
}

static void locate(const bs_layout *layout, bs_hash hash, uint64_t *positions)
{
    bs_native_locate(hash, layout->shape.bits, layout->shape.hashes, 0, positions);
}

static void frame(const bs_shape *shape, uint32_t shard, uint8_t *image)
{
    const bs_native_header header = {
        .bits = shape->bits, .hashes = shape->hashes, .shard = shard, .shards = shape->shards};

    bs_native_header_write(&header, image);
    image[BS_NATIVE_HEADER_BYTES + shape->bits / 8] = BS_NATIVE_END_MARK;
}

const bs_format bs_format_native = {
    .name = "native",
    .storage = "native",
    .header_bytes = BS_NATIVE_HEADER_BYTES,
    .trailer_bytes = 1,
    .plan = plan,
    .hash = hash,
    .locate = locate,
    .frame = frame,
};
