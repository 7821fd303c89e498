/* Turns members into the bytes that a Java application hashes, a batch at a time. */
#ifndef BS_FORMAT_JAVA_ENCODER_H
#define BS_FORMAT_JAVA_ENCODER_H

#include "format/hash/hash.h"
#include "format/java/value.h"

/* Writes at most BS_ENCODED_EACH bytes for each byte of the value's text, plus BS_ENCODED_EXTRA,
 * and returns their end. */
typedef uint8_t *bs_java_writer(const bs_java_value *value, uint8_t *out);

enum { BS_ENCODED_EACH = 6, BS_ENCODED_EXTRA = 32 };

/* Redisson's codecs. From 4.2, Jackson's writes a UUID with its class name. */
bs_java_writer bs_kryo_write, bs_jackson_write, bs_jackson_4_2_write, bs_marshalling_write;

typedef struct {
    bs_type type;          /* what a member must parse as */
    bs_java_writer *write; /* NULL: the member is hashed as it is, unparsed */
} bs_encoder;

/* Returns the encoder that writes a value's toString() in UTF-8. It does not check that a String is
 * valid UTF-8, so a bytea column can stand for text in another charset. */
bs_encoder bs_encoder_text(bs_type type);

bool bs_encoder_append(bs_encoder encoder, bs_bytes member, bs_buffer *out, bs_error *err);
bool bs_encoder_hash(bs_encoder encoder, bs_hasher *hasher, const bs_bytes *members, size_t count,
                     bs_hash *hashes, bs_error *err);

/* For writers: returns the end of the copy. */
static inline uint8_t *bs_put(uint8_t *out, bs_bytes bytes)
{
    if (bytes.size > 0)
        memcpy(out, bytes.data, bytes.size);
    return out + bytes.size;
}

/* Copies text as CESU-8, in which each half of a surrogate pair is a character of its own, and
 * returns the end of the copy. The text must come from bs_java_parse. */
uint8_t *bs_put_cesu8(uint8_t *out, bs_bytes text);

#endif
