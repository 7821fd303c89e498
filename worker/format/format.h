/* A format says how large a filter is and which bits a member sets. Nothing here does I/O. */
#ifndef BS_FORMAT_FORMAT_H
#define BS_FORMAT_FORMAT_H

#include "format/encoding.h"
#include "native/layout.h"

enum { BS_HASH_BATCH = 1024 };

#define BS_USUAL_ERROR_RATE 0.01
#define BS_REDISSON_MAX_BITS (BS_MAX_STRING_BITS - 2)

/* A filter's dimensions. A shard is one Redis key, and only the native format has more than one. */
typedef struct {
    uint64_t capacity; /* members, over all shards */
    double error_rate; /* at capacity */
    uint32_t shards;
    uint64_t bits;   /* in each shard */
    uint32_t hashes; /* bits set for each member */
} bs_shape;

typedef struct bs_format bs_format;

/* Everything that decides where a member's bits are. */
typedef struct {
    const bs_format *format;
    bs_encoding encoding;
    bs_shape shape;
} bs_layout;

typedef void bs_integer_hasher(const int64_t *members, size_t count, bs_hash *hashes);

struct bs_format {
    const char *name;
    const char *storage; /* how it lies in Redis: the name of a row in store/storage.c */
    /* The format has no false positives. Capacity and error rate then mean nothing, and the string
     * ends with its last set bit. */
    bool exact;
    /* Running clients cache the shape, so changing it breaks them. */
    bool fixed_shape;
    /* Clients are given the bits, and the capacity and error rate follow from those. */
    bool sized_in_bits;
    /* The server adds room as members come, so a capacity is only where the filter starts. */
    bool scales;
    /* The bytes hashed depend on encoding.type. */
    bool typed;
    /* The bytes hashed depend on encoding.codec, or on encoding.funnel and encoding.strategy. */
    bool has_codec, has_funnel;
    /* What a shard holds before and after its bits. */
    size_t header_bytes, trailer_bytes;

    /* Fills the shape from its capacity and error rate or, if sized_in_bits, from its bits. If the
     * format has shards, it chooses their number only if shape.shards is 0. */
    bool (*plan)(bs_layout *layout, bs_error *err);
    /* Appends the bytes that are hashed for a member. NULL: the member itself. */
    bool (*encode)(const bs_encoding *encoding, bs_bytes member, bs_buffer *out, bs_error *err);
    /* Encodes and hashes. Fails for a member that the format cannot hold. */
    bool (*hash)(const bs_encoding *encoding, const bs_bytes *members, size_t count,
                 bs_hash *hashes, bs_error *err);
    /* Returns a faster way to hash integers, with the same result as hash() on their decimal text.
     * The pointer is NULL, or the function returns NULL, where there is no such way. */
    bs_integer_hasher *(*integer_hasher)(const bs_encoding *encoding);
    /* Writes shape.hashes positions, each below shape.bits. Position p is mask
     * 0x80 >> p % 8 of byte p / 8 after the header, which is SETBIT's order. */
    void (*locate)(const bs_layout *layout, bs_hash hash, uint64_t *positions);
    /* Writes a shard's header and trailer. NULL where there are none. */
    void (*frame)(const bs_shape *shape, uint32_t shard, uint8_t *image);
};

extern const bs_format bs_format_native, bs_format_redisson, bs_format_redisbloom, bs_format_guava,
    bs_format_bitmap, bs_format_gozero;
/* Ends with NULL. The first is the default. */
extern const bs_format *const bs_formats[];

/* Returns the name of the setting to raise if a filter is too small. */
const char *bs_format_size_setting(const bs_format *format);

/* For a format's plan(): fails if the error rate needs more than BS_MAX_HASHES. */
bool bs_shape_check_hashes(const bs_shape *shape, bs_error *err);

/* The format's integer_hasher for this layout, or NULL. */
bs_integer_hasher *bs_layout_integer_hasher(const bs_layout *layout);

/* The size of one shard, header and trailer included. */
size_t bs_layout_shard_bytes(const bs_layout *layout);

/* The false-positive rate to expect with this many distinct members. */
double bs_layout_error_rate(const bs_layout *layout, uint64_t members);

#endif
