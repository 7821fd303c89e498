/* bloomswap's own format. docs/native-format.md specifies every byte. */
#ifndef BS_FORMAT_NATIVE_H
#define BS_FORMAT_NATIVE_H

#include "format/format.h"

enum {
    BS_NATIVE_VERSION = 1,
    BS_NATIVE_HEADER_BYTES = 32,
    BS_NATIVE_STAMP_AT = 8,    /* the stamp's byte offset */
    BS_NATIVE_END_MARK = 0xa5, /* the byte after the bits: a shard that was cut short lacks it */
    BS_NATIVE_HASH_BYTES = 16, /* a journal entry */
};

/* A placeholder, which stands in while the first build runs, has stamp, bits and hashes 0. */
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

extern const bs_format bs_format_native;

/* Writes BS_NATIVE_HEADER_BYTES, computing the stamp. A shape of 0 bits gives a placeholder. */
void bs_native_header_write(const bs_shape *shape, uint32_t shard, uint8_t *out);
bs_native_verdict bs_native_header_read(bs_bytes bytes, bs_native_header *header);

/* A hash as the journal holds it. */
void bs_native_hash_write(bs_hash hash, uint8_t *out);
bs_hash bs_native_hash_read(const uint8_t *from);

#endif
