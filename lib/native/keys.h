/* The names of a filter's keys, which may be any bytes. Each function replaces the contents of
 * `out`. */
#ifndef BS_NATIVE_KEYS_H
#define BS_NATIVE_KEYS_H

#include "base/bytes.h"

/* Shard 0 lives at `key` itself, shard N at "KEY:shard:N". */
void bs_key_shard(bs_bytes key, uint32_t shard, bs_buffer *out);

/* "bloomswap:{TAG}:KEY:ROLE", in the same cluster slot as `key` whatever braces it holds. */
void bs_key_helper(bs_bytes key, const char *role, bs_buffer *out);

/* A key as text. One with a NUL in it is spelt as redis-cli does: \xac\xed\x00\x05t. */
void bs_key_spell(bs_bytes key, bs_buffer *out);

/* The same by value, and cut short, to stand among the arguments of a message. */
typedef struct {
    char text[BS_ERROR_TEXT];
} bs_key_label;

/* Returns that text by value, cut short if need be, for use as an argument of a message. */
bs_key_label bs_key_label_of(bs_bytes key);

#endif
