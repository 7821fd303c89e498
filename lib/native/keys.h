/* The names of a filter's keys. Each function replaces the contents of `out`. */
#ifndef BS_NATIVE_KEYS_H
#define BS_NATIVE_KEYS_H

#include "base/bytes.h"

/* Shard 0 lives at `key` itself, shard N at "KEY:shard:N". */
void bs_key_shard(const char *key, uint32_t shard, bs_buffer *out);

/* "bloomswap:{TAG}:KEY:ROLE", in the same cluster slot as `key` whatever braces it holds. */
void bs_key_helper(const char *key, const char *role, bs_buffer *out);

#endif
