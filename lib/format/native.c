#include "format/native.h"

#include <inttypes.h>
#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { VERSION_AT = 4, HASHES_AT = 6, BITS_AT = 16, SHARD_AT = 24, SHARDS_AT = 28 };

static const uint8_t MAGIC[4] = {'B', 'S', 'W', 'P'};

/* Redis allocates, replicates and frees a string of this size in about a millisecond. */
static const double USUAL_SHARD_BITS = 8.0 * (4 << 20) - 8192;
/* Leaves room in the string for the header and the end mark. */
static const uint64_t MAX_SHARD_BITS = BS_MAX_STRING_BITS - 512;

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
    if (bits > (double)MAX_SHARD_BITS)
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
    for (size_t i = 0; i < count; i++) {
        XXH128_hash_t value = XXH3_128bits(members[i].data, members[i].size);
        hashes[i] = (bs_hash){.low = value.low64, .high = value.high64};
    }
    return true;
}

/* Plain double hashing cannot reach low error rates in a small filter, where two members too
 * often agree on both start and step. Mixing each value makes the positions independent.
 * lib/store/lua/native_locate.lua is the same computation for the swap script. */
static inline void locate_one(bs_hash hash, bs_shape shape, uint64_t origin, uint64_t *positions)
{
    uint64_t x = hash.low;

#pragma GCC unroll 8
    for (uint32_t j = 0; j < shape.hashes; j++, x += hash.high)
        positions[j] = origin + bs_scale((x ^ x >> 32) * UINT64_C(0x9e3779b97f4a7c15), shape.bits);
}

static void locate(const bs_layout *layout, const bs_hash *hashes, size_t count,
                   uint64_t *positions)
{
    for (size_t i = 0; i < count; i++)
        locate_one(hashes[i], layout->shape, 0, positions + i * layout->shape.hashes);
}

static void locate_in_image(const bs_layout *layout, const bs_hash *hashes, size_t count,
                            uint64_t *positions)
{
    const bs_shape shape = layout->shape;
    const uint64_t shard_bytes = bs_layout_shard_bytes(layout);

    for (size_t i = 0; i < count; i++, positions += shape.hashes) {
        const uint64_t shard_at = bs_shard_of(hashes[i], shape.shards) * shard_bytes;

        locate_one(hashes[i], shape, 8 * (shard_at + BS_NATIVE_HEADER_BYTES), positions);
    }
}

static void frame(const bs_shape *shape, uint32_t shard, uint8_t *image)
{
    bs_native_header_write(shape, shard, image);
    image[BS_NATIVE_HEADER_BYTES + shape->bits / 8] = BS_NATIVE_END_MARK;
}

const bs_format bs_format_native = {
    .name = "native",
    .storage = BS_STORAGE_NATIVE,
    .header_bytes = BS_NATIVE_HEADER_BYTES,
    .trailer_bytes = 1,
    .plan = plan,
    .hash = hash,
    .locate = locate,
    .locate_in_image = locate_in_image,
    .frame = frame,
};

void bs_native_header_write(const bs_shape *shape, uint32_t shard, uint8_t *out)
{
    memset(out, 0, BS_NATIVE_HEADER_BYTES);
    memcpy(out, MAGIC, sizeof MAGIC);
    out[VERSION_AT] = BS_NATIVE_VERSION;
    bs_store_be(out + SHARD_AT, 4, shard);
    bs_store_be(out + SHARDS_AT, 4, shape->shards);
    if (shape->bits == 0)
        return;
    out[HASHES_AT] = (uint8_t)shape->hashes;
    bs_store_be(out + BITS_AT, 8, shape->bits);
    /* A hash of the rest: a rebuild that keeps the shape costs clients no reload. */
    bs_store_be(out + BS_NATIVE_STAMP_AT, 8, XXH3_64bits(out, BS_NATIVE_HEADER_BYTES) >> 1 | 1);
}

bs_native_verdict bs_native_header_read(bs_bytes bytes, bs_native_header *header)
{
    uint8_t expected[BS_NATIVE_HEADER_BYTES];

    if (bytes.size < sizeof expected || memcmp(bytes.data, MAGIC, sizeof MAGIC) != 0)
        return BS_NATIVE_FOREIGN;
    if (bytes.data[VERSION_AT] != BS_NATIVE_VERSION)
        return bytes.data[VERSION_AT] > BS_NATIVE_VERSION ? BS_NATIVE_NEWER : BS_NATIVE_FOREIGN;

    *header = (bs_native_header){
        .stamp = (int64_t)bs_load_be(bytes.data + BS_NATIVE_STAMP_AT, 8),
        .bits = bs_load_be(bytes.data + BITS_AT, 8),
        .hashes = bytes.data[HASHES_AT],
        .shard = (uint32_t)bs_load_be(bytes.data + SHARD_AT, 4),
        .shards = (uint32_t)bs_load_be(bytes.data + SHARDS_AT, 4),
    };
    bs_shape shape = {.bits = header->bits, .hashes = header->hashes, .shards = header->shards};
    bs_native_header_write(&shape, header->shard, expected);

    bool valid =
        memcmp(bytes.data + HASHES_AT, expected + HASHES_AT, sizeof expected - HASHES_AT) == 0
        && header->shard < header->shards && header->shards <= BS_MAX_SHARDS
        && header->bits % 64 == 0 && header->bits <= MAX_SHARD_BITS
        && header->hashes <= BS_MAX_HASHES && (header->hashes == 0) == (header->bits == 0);
    return valid ? BS_NATIVE_VALID : BS_NATIVE_FOREIGN;
}

void bs_native_hash_write(bs_hash hash, uint8_t *out)
{
    bs_store_be(out, 8, hash.high);
    bs_store_be(out + 8, 8, hash.low);
}

bs_hash bs_native_hash_read(const uint8_t *from)
{
    return (bs_hash){.high = bs_load_be(from, 8), .low = bs_load_be(from + 8, 8)};
}
