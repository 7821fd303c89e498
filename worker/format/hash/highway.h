/* HighwayHash-128 under the fixed key that Redisson uses. The first word is `low`. */
#ifndef BS_FORMAT_HASH_HIGHWAY_H
#define BS_FORMAT_HASH_HIGHWAY_H

#include "format/format.h"

/* By the fastest way that the processor has. */
void bs_highway(const bs_bytes *keys, size_t count, bs_hash *hashes);

void bs_highway_portable(const bs_bytes *keys, size_t count, bs_hash *hashes);
/* Only on an x86-64 that has AVX2. */
void bs_highway_avx2(const bs_bytes *keys, size_t count, bs_hash *hashes);

#endif
