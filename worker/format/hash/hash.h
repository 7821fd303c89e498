/* The hash functions of the formats that other libraries define. Of a 128-bit result, the first
 * word is `low`. */
#ifndef BS_FORMAT_HASH_HASH_H
#define BS_FORMAT_HASH_HASH_H

#include "native/layout.h"

typedef void bs_hasher(const bs_bytes *keys, size_t count, bs_hash *hashes);

/* HighwayHash-128 under the fixed key that Redisson uses. The first uses AVX2 if it can. */
bs_hasher bs_highway, bs_highway_portable;

/* Guava's MurmurHash3 x64-128, with seed 0. */
bs_hasher bs_murmur3;
/* These compute the same hash in two steps, for a key with one more byte after it. The first step
 * can be reused for any such byte. */
bs_hasher bs_murmur3_begin;
bs_hash bs_murmur3_end(const bs_hash *begun, uint8_t last);

/* RedisBloom's MurmurHash64A, also known as MurmurHash2 for 64 bits. */
uint64_t bs_murmur64a(bs_bytes key, uint64_t seed);

#endif
