/* bs_reply and bs_parser are hiredis's redisReply and redisReader under other names. */
#include "redis/reply.h"

#include <hiredis/hiredis.h>

#include "base/decimal.h"

static const redisReply *unwrap(const bs_reply *reply)
{
    return (const redisReply *)reply;
}

bs_parser *bs_parser_new(bs_error *err)
{
    redisReader *reader = redisReaderCreate();

    if (!reader)
        bs_error_no_memory(err);
    return (bs_parser *)reader;
}

void bs_parser_free(bs_parser *parser)
{
    if (parser)
        redisReaderFree((redisReader *)parser);
}

static bool parser_ok(const redisReader *reader, bs_error *err)
{
    if (reader->err == REDIS_ERR_OOM)
        bs_error_no_memory(err);
    else if (reader->err)
        bs_error_set(err, BS_ERR_FAILED,
                     "check the port, and that the URL says rediss:// if the server wants TLS",
                     "the reply is not in Redis's protocol");
    return !reader->err;
}

bool bs_parser_feed(bs_parser *parser, const void *data, size_t size, bs_error *err)
{
    (void)redisReaderFeed((redisReader *)parser, data, size);
    return parser_ok((redisReader *)parser, err);
}

bool bs_parser_next(bs_parser *parser, bs_reply **reply, bs_error *err)
{
    void *parsed = NULL;

    (void)redisReaderGetReply((redisReader *)parser, &parsed);
    *reply = parsed;
    return parser_ok((redisReader *)parser, err);
}

bool bs_parser_is_empty(const bs_parser *parser)
{
    const redisReader *reader = (const redisReader *)parser;

    return reader->pos == reader->len;
}

void bs_reply_free(bs_reply *reply)
{
    if (reply)
        freeReplyObject(reply);
}

bs_reply_kind bs_reply_kind_of(const bs_reply *reply)
{
    switch (reply ? unwrap(reply)->type : REDIS_REPLY_NIL) {
    case REDIS_REPLY_INTEGER:
        return BS_REPLY_INT;
    case REDIS_REPLY_STRING:
    case REDIS_REPLY_STATUS:
        return BS_REPLY_BYTES;
    case REDIS_REPLY_ARRAY:
        return BS_REPLY_ARRAY;
    case REDIS_REPLY_ERROR:
        return BS_REPLY_ERROR;
    default:
        return BS_REPLY_NIL;
    }
}

int64_t bs_reply_int(const bs_reply *reply)
{
    int64_t value;

    if (bs_reply_kind_of(reply) == BS_REPLY_INT)
        return unwrap(reply)->integer;
    return bs_decimal_read(bs_reply_bytes(reply), &value) ? value : 0;
}

bs_bytes bs_reply_bytes(const bs_reply *reply)
{
    bs_reply_kind kind = bs_reply_kind_of(reply);

    if (kind != BS_REPLY_BYTES && kind != BS_REPLY_ERROR)
        return bs_text("");
    return (bs_bytes){(const uint8_t *)unwrap(reply)->str, unwrap(reply)->len};
}

const char *bs_reply_text(const bs_reply *reply)
{
    return (const char *)bs_reply_bytes(reply).data;
}

size_t bs_reply_count(const bs_reply *reply)
{
    return bs_reply_kind_of(reply) == BS_REPLY_ARRAY ? unwrap(reply)->elements : 0;
}

const bs_reply *bs_reply_at(const bs_reply *reply, size_t index)
{
    return index < bs_reply_count(reply) ? (const bs_reply *)unwrap(reply)->element[index] : NULL;
}

const bs_reply *bs_reply_field(const bs_reply *reply, const char *name)
{
    for (size_t i = 0; i < bs_reply_count(reply); i += 2)
        if (strcmp(bs_reply_text(bs_reply_at(reply, i)), name) == 0)
            return bs_reply_at(reply, i + 1);
    return NULL;
}
