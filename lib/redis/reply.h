/* What the rest of lib/redis needs of replies, beyond the accessors in redis.h. All of hiredis
 * stays behind this header. */
#ifndef BS_REDIS_REPLY_H
#define BS_REDIS_REPLY_H

#include "redis/redis.h"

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
