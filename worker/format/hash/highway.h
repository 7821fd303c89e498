/* HighwayHash-128 under the fixed key that Redisson uses. The first word is `low`. */
#ifndef BS_FORMAT_HASH_HIGHWAY_H
#define BS_FORMAT_HASH_HIGHWAY_H

#include "format/format.h"

/* By the fastest way that the processor has. */
void bs_highway(const bs_bytes *keys, size_t count, bs_hash *hashes);

void bs_highway_portable(const bs_bytes *keys, size_t count, bs_hash *hashes);
#ifdef __x86_64__
/* Each returns false if the processor lacks the instructions. */
bool bs_highway_avx2(const bs_bytes *keys, size_t count, bs_hash *hashes);
bool bs_highway_avx512(const bs_bytes *keys, size_t count, bs_hash *hashes);
#endif

#endif
