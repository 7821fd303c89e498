/* HighwayHash-128 under the fixed key that Redisson uses. The first word is `low`. */
#ifndef BS_FORMAT_HIGHWAY_H
#define BS_FORMAT_HIGHWAY_H

#include "format/format.h"

/* Uses AVX2 where the processor has it. */
void bs_highway(const bs_bytes *keys, size_t count, bs_hash *hashes);
void bs_highway_portable(const bs_bytes *keys, size_t count, bs_hash *hashes);

#endif
