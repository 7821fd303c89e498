#include "native/headers.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "native/keys.h"

/* Any header gives the shard count, so it outlives the eviction of all but one of these. */
enum { PROBED_SHARDS = 8 };
/* A search asks for every possible shard, which is too much for each add to a missing filter. */
enum { SEARCH_EVERY_MS = 1000 };

static void request(bs_redis *redis, bs_bytes key)
{
    bs_redis_key_command(redis, key, "GETRANGE");
    bs_redis_int(redis, 0);
    bs_redis_int(redis, BS_NATIVE_HEADER_BYTES - 1);
}

static bs_header_result mismatch(bs_bytes key, const bs_native_header *header, bs_error *err)
{
    bs_error_set(err, BS_ERR_FAILED, "delete all of the filter's keys, then rebuild it",
                 "%s holds shard %" PRIu32 " of %" PRIu32 ", which does not belong there",
                 bs_key_label_of(key).text, header->shard, header->shards);
    return BS_HEADER_MISMATCH;
}

static bs_header_result parse(const bs_reply *reply, bs_bytes key, uint32_t shard,
                              bs_native_header *header, bs_error *err)
{
    if (!bs_reply_ok(reply, err)) {
        bs_error_prefix(err, "cannot read %s", bs_key_label_of(key).text);
        return strncmp(bs_reply_text(reply), "WRONGTYPE ", 10) == 0 ? BS_HEADER_FOREIGN
                                                                    : BS_HEADER_FAILED;
    }
    if (bs_reply_bytes(reply).size == 0) {
        bs_error_set(err, BS_ERR_FAILED, "check the key, or build the filter with `bloomswap run`",
                     "there is no filter at %s", bs_key_label_of(key).text);
        return BS_HEADER_MISSING;
    }
    switch (bs_native_header_read(bs_reply_bytes(reply), header)) {
    case BS_NATIVE_VALID:
        return header->shard == shard ? BS_HEADER_FOUND : mismatch(key, header, err);
    case BS_NATIVE_NEWER:
        bs_error_set(err, BS_ERR_FAILED, "upgrade this client",
                     "%s holds a newer version of the native format", bs_key_label_of(key).text);
        return BS_HEADER_FAILED;
    default:
        bs_error_set(err, BS_ERR_FAILED, "check the key and the filter's `format`",
                     "%s does not hold a native filter", bs_key_label_of(key).text);
        return BS_HEADER_FOREIGN;
    }
}

void bs_headers_free(bs_headers *headers)
{
    for (uint32_t i = 0; i < headers->count; i++) {
        bs_buffer_free(&headers->shards[i].key);
        bs_buffer_free(&headers->shards[i].journal);
    }
    free(headers->shards);
    headers->shards = NULL;
    headers->count = 0;
}

static bool resize(bs_headers *headers, uint32_t count, bs_error *err)
{
    if (count == headers->count)
        return true;
    bs_headers_free(headers);
    headers->shards = bs_alloc(count, sizeof *headers->shards, err);
    if (!headers->shards)
        return false;
    headers->count = count;
    for (uint32_t i = 0; i < count; i++) {
        bs_key_shard(headers->key, i, &headers->shards[i].key);
        if (!bs_buffer_ok(&headers->shards[i].key, err)) {
            bs_headers_free(headers);
            return false;
        }
    }
    return true;
}

/* Takes the count from the first valid header among shards `first` to `end` - 1. Only shard 0's key
 * is certain to be ours, so any other that holds something else counts as missing. */
static bs_header_result probe(bs_headers *headers, bs_buffer *key, uint32_t first, uint32_t end,
                              bs_error *err)
{
    bs_header_result result = BS_HEADER_MISSING;
    bs_native_header header;
    bs_error lost;
    bs_error problem;

    /* The last key is the longest, so the buffer cannot fail with half a pipeline queued. */
    bs_key_shard(headers->key, end - 1, key);
    if (!bs_buffer_ok(key, err))
        return BS_HEADER_FAILED;
    for (uint32_t i = first; i < end; i++) {
        bs_key_shard(headers->key, i, key);
        request(headers->redis, bs_buffer_bytes(key));
    }
    bool sent = bs_redis_send(headers->redis, &lost);

    for (uint32_t i = first; i < end; i++) {
        const bs_reply *reply = bs_redis_reply(headers->redis, i - first);

        bs_key_shard(headers->key, i, key);
        bs_header_result found = reply || sent
                                     ? parse(reply, bs_buffer_bytes(key), i, &header, &problem)
                                     : BS_HEADER_FAILED;
        if (found == BS_HEADER_FOUND)
            return resize(headers, header.shards, err) ? bs_headers_accept(headers, i, reply, err)
                                                       : BS_HEADER_FAILED;
        if (i == 0 || (found == BS_HEADER_FAILED && result != BS_HEADER_FAILED)) {
            result = found;
            *err = reply || sent ? problem : lost;
        }
    }
    return result;
}

bs_header_result bs_headers_count(bs_headers *headers, bool adding, bs_error *err)
{
    BS_SCOPED(bs_buffer) key = {0};
    bs_header_result result = probe(headers, &key, 0, 1, err);

    if (result == BS_HEADER_MISSING)
        result = probe(headers, &key, 1, PROBED_SHARDS, err);
    /* Clients that knew the count before these were evicted still read the shards that are left. */
    if (result == BS_HEADER_MISSING && adding && headers->count == 0
        && bs_clock_ms() >= headers->next_search_ms) {
        result = probe(headers, &key, PROBED_SHARDS, BS_MAX_SHARDS, err);
        if (result == BS_HEADER_MISSING)
            headers->next_search_ms = bs_clock_ms() + SEARCH_EVERY_MS;
    }
    return result;
}

void bs_headers_request(bs_headers *headers, uint32_t shard)
{
    request(headers->redis, bs_buffer_bytes(&headers->shards[shard].key));
}

bs_header_result bs_headers_accept(bs_headers *headers, uint32_t shard, const bs_reply *reply,
                                   bs_error *err)
{
    bs_known_shard *known = &headers->shards[shard];
    bs_header_result result =
        parse(reply, bs_buffer_bytes(&known->key), shard, &known->header, err);

    if (result == BS_HEADER_FOUND && known->header.shards != headers->count)
        result = mismatch(bs_buffer_bytes(&known->key), &known->header, err);
    known->known = result == BS_HEADER_FOUND;
    if (known->known)
        memcpy(known->bytes, bs_reply_bytes(reply).data, sizeof known->bytes);
    return result;
}
