/* The members that a command was given, from its arguments and from standard input, in batches. */
#ifndef BS_CLI_MEMBERS_H
#define BS_CLI_MEMBERS_H

#include "base/bytes.h"
#include "cli/args.h"

enum { BS_BATCH_SIZE = 1024, BS_MAX_LINE_MB = 64 };

typedef struct {
    size_t count; /* 0 at the end */
    bs_bytes members[BS_BATCH_SIZE];
    bs_bytes given[BS_BATCH_SIZE]; /* as typed: with --hex, the digits */
} bs_batch;

typedef struct bs_members bs_members;

/* The members are the operands after the first, with the lines of `input` in place of "-".
 * Borrows args. */
bs_members *bs_members_new(const bs_args *args, int input, bs_error *err);
/* Accepts NULL. */
void bs_members_free(bs_members *members);

/* Returns the next batch, which is valid until the next call. It waits for input only if it has no
 * whole line to return. At a bad member it first returns those before it, and then NULL with the
 * error. */
const bs_batch *bs_members_next(bs_members *members, bs_error *err);

/* Appends a line of output for one member: the word, a tab, and the member as it was given. */
void bs_batch_append_line(const bs_batch *batch, size_t index, const char *word, bs_buffer *out);

#endif
