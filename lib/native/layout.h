/* The bytes of the native format: a shard's header, and the bits that a member sets.
 * docs/native-format.md specifies them. */
#ifndef BS_NATIVE_LAYOUT_H
#define BS_NATIVE_LAYOUT_H

#include "base/bytes.h"

enum {
    BS_MAX_HASHES = 64,
    BS_MAX_SHARDS = 1024,
    BS_NATIVE_VERSION = 1,
    BS_NATIVE_HEADER_BYTES = 32,
    BS_NATIVE_STAMP_AT = 8,    /* the stamp's byte offset */
    BS_NATIVE_END_MARK = 0xa5, /* the byte after the bits: a shard that was cut short lacks it */
    BS_NATIVE_HASH_BYTES = 16, /* a journal entry */
};

/* A Redis string holds 512 MB, and a shard leaves room in it for the header and the end mark. */
#define BS_MAX_STRING_BITS (UINT64_C(1) << 32)
#define BS_NATIVE_MAX_BITS (BS_MAX_STRING_BITS - 512)

/* All that a format needs to know of a member to find its bits, in a filter of any size. */
typedef struct {
    uint64_t low, high;
    /* Only where the hash is left unfinished: the bytes still to be mixed in, and the member's
     * size. */
    uint64_t rest, size;
} bs_hash;

/* The start of each shard. During a filter's first build, a placeholder stands at the live key, so
 * that clients can journal their adds. Its stamp, bits and hashes are 0. */
typedef struct {
    int64_t stamp; /* positive; changes when any field below does */
    uint64_t bits;
    uint32_t hashes;
    uint32_t shard;
    uint32_t shards;
} bs_native_header;

typedef enum {
    BS_NATIVE_VALID,
    BS_NATIVE_FOREIGN, /* not a native header, or a damaged one */
    BS_NATIVE_NEWER,   /* a later version of the format */
} bs_native_verdict;

/* Writes BS_NATIVE_HEADER_BYTES, and computes the stamp itself. */
void bs_native_header_write(const bs_native_header *header, uint8_t *out);
bs_native_verdict bs_native_header_read(bs_bytes bytes, bs_native_header *header);

void bs_native_hash(const bs_bytes *members, size_t count, bs_hash *hashes);
/* A hash as the journal holds it. */
void bs_native_hash_write(bs_hash hash, uint8_t *out);
bs_hash bs_native_hash_read(const uint8_t *from);

/* floor(a * b / 2^64): maps a uniform a onto [0, b) without dividing. */
static inline uint64_t bs_scale(uint64_t a, uint64_t b)
{
    __extension__ typedef unsigned __int128 wide;

    return (uint64_t)((wide)a * b >> 64);
}

static inline uint32_t bs_shard_of(bs_hash hash, uint32_t shards)
{
    return (uint32_t)bs_scale(hash.high, shards);
}

/* Writes `hashes` bit positions, counting the shard's first bit as `origin`.
 *
 * Plain double hashing cannot reach low error rates in a small filter, where two members too often
 * agree on both start and step. Mixing each value makes the positions independent. */
static inline void bs_native_locate(bs_hash hash, uint64_t bits, uint32_t hashes, uint64_t origin,
                                    uint64_t *positions)
{
    uint64_t x = hash.low;

#pragma GCC unroll 8
    for (uint32_t j = 0; j < hashes; j++, x += hash.high)
        positions[j] = origin + bs_scale((x ^ x >> 32) * UINT64_C(0x9e3779b97f4a7c15), bits);
}

#endif
