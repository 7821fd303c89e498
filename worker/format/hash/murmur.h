/* The MurmurHash variants of Guava and RedisBloom. */
#ifndef BS_FORMAT_HASH_MURMUR_H
#define BS_FORMAT_HASH_MURMUR_H

#include "format/format.h"

/* MurmurHash3 x64-128 with seed 0. The first word is `low`. */
void bs_murmur3(const bs_bytes *keys, size_t count, bs_hash *hashes);

/* MurmurHash64A, also known as MurmurHash2 for 64 bits. */
uint64_t bs_murmur64a(bs_bytes key, uint64_t seed);

#endif
