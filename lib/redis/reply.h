/* Redis's replies, and their parser. All of hiredis stays behind this header. */
#ifndef BS_REDIS_REPLY_H
#define BS_REDIS_REPLY_H

#include "base/bytes.h"

typedef struct bs_reply bs_reply;

typedef enum {
    BS_REPLY_NIL,
    BS_REPLY_INT,
    BS_REPLY_BYTES, /* a bulk string or a status */
    BS_REPLY_ARRAY,
    BS_REPLY_ERROR,
} bs_reply_kind;

/* The accessors accept NULL and a reply of another kind, and then give nil, 0 or nothing. */
bs_reply_kind bs_reply_kind_of(const bs_reply *reply);
/* Returns the value of an integer reply, or of a string that spells an integer. */
int64_t bs_reply_int(const bs_reply *reply);
/* Returns the bytes of a string, or the text of an error. */
bs_bytes bs_reply_bytes(const bs_reply *reply);
/* Returns the same as a NUL-terminated string. */
const char *bs_reply_text(const bs_reply *reply);
size_t bs_reply_count(const bs_reply *reply);
const bs_reply *bs_reply_at(const bs_reply *reply, size_t index);
/* In an array of names and values in turn, as HELLO and BF.INFO give, finds the value of `name`.
 * Returns NULL if there is none. */
const bs_reply *bs_reply_field(const bs_reply *reply, const char *name);
/* False for an error reply, with a remedy that fits it (NOPERM, OOM, READONLY and so on). The
 * arguments that Redis echoes in "unknown command" are left out: they may be members. */
bool bs_reply_ok(const bs_reply *reply, bs_error *err);

/* The rest is for lib/redis itself. */

/* Turns a connection's bytes into replies. */
typedef struct bs_parser bs_parser;

bs_parser *bs_parser_new(bs_error *err);
/* Accepts NULL. */
void bs_parser_free(bs_parser *parser);
bool bs_parser_feed(bs_parser *parser, const void *data, size_t size, bs_error *err);
/* Sets *reply to the next whole reply, which the caller frees, or to NULL if there is none yet. */
bool bs_parser_next(bs_parser *parser, bs_reply **reply, bs_error *err);
/* Whether every byte fed has been parsed. */
bool bs_parser_is_empty(const bs_parser *parser);

/* Accepts NULL. */
void bs_reply_free(bs_reply *reply);

/* What to do about a reply. */
typedef enum {
    BS_ADVICE_ACCEPT,    /* a result, or an error that would only happen again */
    BS_ADVICE_WAIT,      /* the server will get over it */
    BS_ADVICE_RECONNECT, /* another server may have taken over */
    BS_ADVICE_MOVED,     /* the slot has a new owner */
    BS_ADVICE_ASK,       /* the key has left for the slot's next owner */
} bs_advice;

bs_advice bs_reply_advice(const bs_reply *reply);

#endif
