/* Turns what PostgreSQL sends during a scan into batches of members. Nothing here does I/O. */
#ifndef BS_SOURCE_DECODE_H
#define BS_SOURCE_DECODE_H

#include "base/bytes.h"

/* Receives the members of a read, at most BS_DECODE_BATCH at a time. They last only for the
 * call. */
typedef struct {
    bool (*take)(void *context, const bs_bytes *members, size_t count, bs_error *err);
    /* If this is set and the members are integers, it is called in place of `take`. That saves
     * writing them out in decimal. */
    bool (*take_integers)(void *context, const int64_t *members, size_t count, bs_error *err);
    void *context;
    uint64_t *nulls;       /* optional: counts the rows that have no member */
    const uint64_t *taken; /* optional: the sink's running count, which gives each table's rows */
} bs_member_sink;

enum { BS_DECODE_BATCH = 1024, BS_DECODE_SEPARATOR = 1 };

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    bs_member_sink sink;
    bool integers;    /* values are binary integers */
    bool fixed_width; /* values are char(n), and must not be padded */

    /* The decoder counts what it has read, and notes the header and the trailer of a COPY. */
    uint64_t rows, nulls;
    bool copy_started, copy_ended;

    /* This is the batch that has not yet gone to the sink. */
    size_t count, stored;
    bs_bytes members[BS_DECODE_BATCH];
    int64_t numbers[BS_DECODE_BATCH];
    uint8_t storage[64 * BS_DECODE_BATCH];
} bs_decoder;

/* Fails for a char(n) that is padded: drivers return the spaces, and SQL ignores them. */
bool bs_decode_check_padding(bs_bytes member, bs_error *err);

/* Whether every member of an array, or of joined text, has fewer than `width` bytes. */
bool bs_decode_array_is_narrow(bs_bytes array, size_t width);
bool bs_decode_joined_is_narrow(bs_bytes joined, size_t width);

/* Decodes an empty or one-dimensional array in PostgreSQL's binary form. */
bool bs_decode_array(bs_decoder *decoder, bs_bytes array, bs_error *err);

/* Whether text joined by BS_DECODE_SEPARATOR has exactly `rows` parts. If not, a member holds the
 * separator, and the text must not be decoded. */
bool bs_decode_can_split(bs_bytes joined, uint64_t rows);
/* Decodes such joined text. A part that equals `null_mark` stands for NULL. */
bool bs_decode_joined(bs_decoder *decoder, bs_bytes joined, bs_bytes null_mark, bs_error *err);

/* Decodes one message of a binary COPY of one column. Members may be held back until
 * bs_decode_flush. */
bool bs_decode_copy(bs_decoder *decoder, bs_bytes message, bs_error *err);
bool bs_decode_flush(bs_decoder *decoder, bs_error *err);

#endif
