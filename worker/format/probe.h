/* Inputs with which to test a live filter for what Redis does not record: made-up members, which
 * show its error rate, and the encodings that its application might use. */
#ifndef BS_FORMAT_PROBE_H
#define BS_FORMAT_PROBE_H

#include "format/format.h"

/* A batch of made-up members. Starts as {0}. */
typedef struct {
    uint64_t made; /* how many have been made so far, in all batches */
    bs_bytes members[BS_HASH_BATCH];
    char texts[BS_HASH_BATCH][40];
} bs_non_members;

/* Fills the batch with the next `count` texts of a sequence that no application has as members. */
void bs_non_members_next(bs_non_members *batch, size_t count);
/* Returns the layout in which to look those texts up. It always has the type String, since any
 * number that we made up could be a real member. */
bs_layout bs_non_members_layout(bs_layout layout);

/* Changes `encoding` into its variant with this number, counted from 0. Returns false if the format
 * has no more variants. Those that differ least from the given encoding come first, and a format
 * with no choices has just one. */
bool bs_encoding_vary(const bs_format *format, unsigned number, bs_encoding *encoding);
/* Writes the settings that choose such a variant. */
void bs_encoding_describe(const bs_format *format, bs_encoding encoding, char *out, size_t size);

#endif
