#include "native/layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { VERSION_AT = 4, HASHES_AT = 6, BITS_AT = 16, SHARD_AT = 24, SHARDS_AT = 28 };

static const uint8_t MAGIC[4] = {'B', 'S', 'W', 'P'};

void bs_native_header_write(const bs_native_header *header, uint8_t *out)
{
    memset(out, 0, BS_NATIVE_HEADER_BYTES);
    memcpy(out, MAGIC, sizeof MAGIC);
    out[VERSION_AT] = BS_NATIVE_VERSION;
    bs_store_be(out + SHARD_AT, 4, header->shard);
    bs_store_be(out + SHARDS_AT, 4, header->shards);
    if (header->bits == 0)
        return;
    out[HASHES_AT] = (uint8_t)header->hashes;
    bs_store_be(out + BITS_AT, 8, header->bits);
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
    bs_native_header_write(header, expected);

    bool valid =
        memcmp(bytes.data + HASHES_AT, expected + HASHES_AT, sizeof expected - HASHES_AT) == 0
        && header->shard < header->shards && header->shards <= BS_MAX_SHARDS
        && header->bits % 64 == 0 && header->bits <= BS_NATIVE_MAX_BITS
        && header->hashes <= BS_MAX_HASHES && (header->hashes == 0) == (header->bits == 0);
    return valid ? BS_NATIVE_VALID : BS_NATIVE_FOREIGN;
}

void bs_native_hash(const bs_bytes *members, size_t count, bs_hash *hashes)
{
    for (size_t i = 0; i < count; i++) {
        XXH128_hash_t value = XXH3_128bits(members[i].data, members[i].size);
        hashes[i] = (bs_hash){.low = value.low64, .high = value.high64};
    }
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
