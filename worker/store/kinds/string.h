/* The functions of the storage "string", which storage.h describes. They are public because
 * Redisson's storage is the same string with a config hash beside it. */
#ifndef BS_STORE_KINDS_STRING_H
#define BS_STORE_KINDS_STRING_H

#include "store/live_bits.h"
#include "store/shadow_bits.h"

bool bs_string_inspect(bs_store *store, uint32_t shards, bs_live *live, bs_error *err);
bool bs_string_recognise(bs_store *store, const bs_state *state, const bs_live *live, bool *same,
                         bs_error *err);
bool bs_string_contains(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                        size_t count, bloomswap_answer *answers, bs_error *err);
bool bs_string_add(bs_store *store, const bs_layout *layout, const bs_bytes *members, size_t count,
                   bs_error *err);
bool bs_string_create(bs_shadow *shadow, uint32_t shard, bs_bytes image, uint64_t members,
                      bs_error *err);

#endif
