#include "format/hash/hash.h"

static const uint64_t C1 = 0x87c37b91114253d5, C2 = 0x4cf5ad432745937f;

static uint64_t scramble_first(uint64_t word)
{
    return bs_rotate_left(word * C1, 31) * C2;
}

static uint64_t scramble_second(uint64_t word)
{
    return bs_rotate_left(word * C2, 33) * C1;
}

static uint64_t avalanche(uint64_t h)
{
    h = (h ^ h >> 33) * 0xff51afd7ed558ccd;
    h = (h ^ h >> 33) * 0xc4ceb9fe1a85ec53;
    return h ^ h >> 33;
}

static bs_hash murmur3(bs_bytes key)
{
    const uint8_t *at = key.data;
    size_t left = key.size;
    uint64_t h1 = 0;
    uint64_t h2 = 0;

    for (; left >= 16; at += 16, left -= 16) {
        h1 ^= scramble_first(bs_load_le64(at));
        h1 = (bs_rotate_left(h1, 27) + h2) * 5 + 0x52dce729;
        h2 ^= scramble_second(bs_load_le64(at + 8));
        h2 = (bs_rotate_left(h2, 31) + h1) * 5 + 0x38495ab5;
    }
    h1 ^= scramble_first(bs_load_le(at, bs_min(left, 8)));
    if (left > 8)
        h2 ^= scramble_second(bs_load_le(at + 8, left - 8));

    h1 ^= key.size;
    h2 ^= key.size;
    h1 += h2;
    h2 = avalanche(h2 + h1);
    h1 = avalanche(h1) + h2;
    return (bs_hash){.low = h1, .high = h2 + h1};
}

void bs_murmur3(const bs_bytes *keys, size_t count, bs_hash *hashes)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = murmur3(keys[i]);
}

uint64_t bs_murmur64a(bs_bytes key, uint64_t seed)
{
    const uint64_t m = 0xc6a4a7935bd1e995;
    const uint8_t *at = key.data;
    size_t left = key.size;
    uint64_t h = seed ^ key.size * m;

    for (; left >= 8; at += 8, left -= 8) {
        const uint64_t word = bs_load_le64(at) * m;

        h = (h ^ (word ^ word >> 47) * m) * m;
    }
    if (left > 0)
        h = (h ^ bs_load_le(at, left)) * m;
    h = (h ^ h >> 47) * m;
    return h ^ h >> 47;
}
