/* What the native client remembers of a filter: how many shards it has, and each one's header.
 * Shards are swapped one by one, so two of them may differ in size for a while. */
#ifndef BS_NATIVE_HEADERS_H
#define BS_NATIVE_HEADERS_H

#include "native/layout.h"
#include "redis/redis.h"

typedef struct {
    bs_buffer key;
    bs_buffer journal; /* empty until an add first needs it */
    bool known;        /* the header has been read, though it may have changed since */
    bs_native_header header;
    uint8_t bytes[BS_NATIVE_HEADER_BYTES];
} bs_known_shard;

/* The caller sets `redis` and `key`, which are borrowed, and zeroes the rest. */
typedef struct {
    bs_redis *redis;
    bs_bytes key;
    bs_known_shard *shards;
    uint32_t count; /* 0 until learned */
    int64_t next_search_ms;
} bs_headers;

/* The result of reading a header. All but BS_HEADER_FOUND come with an error that explains them. */
typedef enum {
    BS_HEADER_FOUND,
    BS_HEADER_MISSING,
    BS_HEADER_MISMATCH, /* a native header, but of another shard or shard count */
    BS_HEADER_FOREIGN,  /* the key holds something else */
    BS_HEADER_FAILED,   /* Redis failed, or the format is too new */
} bs_header_result;

/* Asks Redis how many shards there are, and forgets the cached headers if that has changed. It
 * reads only the first few shards. With `adding`, it may try every possible shard before it calls
 * the filter missing. */
bs_header_result bs_headers_count(bs_headers *headers, bool adding, bs_error *err);
void bs_headers_free(bs_headers *headers);

/* Queues the command that reads a shard's header, and takes its reply. */
void bs_headers_request(bs_headers *headers, uint32_t shard);
bs_header_result bs_headers_accept(bs_headers *headers, uint32_t shard, const bs_reply *reply,
                                   bs_error *err);

#endif
