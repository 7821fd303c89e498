/* A bare string that applications use through SETBIT and GETBIT. It may be of any length, as SETBIT
 * extends it only as far as it must. */
#include "store/kinds/string.h"

#include <ctype.h>
#include <stdlib.h>

#include "embedded/lua.h"
#include "store/witness.h"

enum { REPLY_TYPE, REPLY_START, REPLY_LENGTH };
enum { BITS_PER_SCRIPT = 1024 };

/* Whether a string starts with text. One letter over and over does not count, since a bitmap of
 * every other id reads like that. */
static bool is_text(bs_bytes start)
{
    bool varies = start.size < BS_NATIVE_HEADER_BYTES;

    for (size_t i = 0; i < start.size; i++) {
        if (!isprint(start.data[i]) && !isspace(start.data[i]))
            return false;
        varies |= start.data[i] != start.data[0];
    }
    return start.size > 0 && varies;
}

bool bs_string_inspect(bs_store *store, uint32_t shards, bs_live *live, bs_error *err)
{
    bs_redis *redis = store->redis;
    bs_native_header header;

    (void)shards;
    bs_store_command(store, 0, BS_KEY_LIVE, "TYPE");
    bs_store_command(store, 0, BS_KEY_LIVE, "GETRANGE");
    bs_redis_int(redis, 0);
    bs_redis_int(redis, BS_NATIVE_HEADER_BYTES - 1);
    bs_store_command(store, 0, BS_KEY_LIVE, "STRLEN");
    if (!bs_store_send(store, err) || !bs_reply_ok(bs_redis_reply(redis, REPLY_TYPE), err))
        return false;

    const char *type = bs_reply_text(bs_redis_reply(redis, REPLY_TYPE));
    const bs_reply *start = bs_redis_reply(redis, REPLY_START);
    const bs_reply *length = bs_redis_reply(redis, REPLY_LENGTH);
    live->segmented = store->segmented = strcmp(type, "bitmap") == 0;
    if (live->segmented) {
        live->state = BS_LIVE_WHOLE;
        live->bare = true;
        return bs_live_bits_length(store, &live->bytes, err);
    }
    if (strcmp(type, "string") != 0) {
        if (strcmp(type, "none") != 0)
            bs_live_mark_foreign(live, store->key, type);
        return true;
    }
    if (!bs_reply_ok(start, err) || !bs_reply_ok(length, err))
        return false;
    if (bs_native_header_read(bs_reply_bytes(start), &header) != BS_NATIVE_FOREIGN) {
        bs_live_mark_foreign(live, store->key, "native filter");
        return true;
    }

    const bool text = is_text(bs_reply_bytes(start));
    live->bytes = (uint64_t)bs_reply_int(length);
    /* A bitmap of the ids 1 and 7 is the letter A. */
    live->resembles_text = text && store->format->exact && live->bytes < BS_NATIVE_HEADER_BYTES;
    live->bare = !text || live->resembles_text;
    if (!live->bare)
        bs_live_mark_foreign(live, store->key, "string of text");
    live->state = BS_LIVE_WHOLE;
    return true;
}

bool bs_string_recognise(bs_store *store, const bs_state *state, const bs_live *live, bool *same,
                         bs_error *err)
{
    double share = 0;

    /* Before Redisson 3.30, tryInit overwrites the config. */
    *same = live->shape.bits == (uint64_t)state->published.bits
            && live->shape.hashes == (uint64_t)state->published.hashes;
    if (*same && !bs_witnesses_test(store, &state->published, &share, err))
        return false;
    /* A quarter of them suffice where bits are also cleared on purpose. */
    *same &= share >= (store->loses_bits ? 0.25 : 1);
    return true;
}

static bloomswap_answer read_test(const bs_store *store, size_t member, size_t hashes)
{
    for (size_t i = 0; i < hashes; i++)
        if (!bs_live_bit_is_set(store, member * hashes + i))
            return BLOOMSWAP_ABSENT;
    return BLOOMSWAP_MAYBE;
}

bool bs_string_contains(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                        size_t count, bloomswap_answer *answers, bs_error *err)
{
    size_t asked = 0;

    /* One by one, so that a member that the format cannot hold costs the others nothing. */
    for (size_t i = 0; i < count; i++) {
        uint64_t offsets[BS_MAX_HASHES];
        bs_hash hash;

        if (!layout->format->hash(&layout->encoding, &members[i], 1, &hash, err))
            continue;
        bs_live_bits_request(store, layout, hash, offsets);
        answers[i] = BLOOMSWAP_MAYBE;
        asked++;
    }

    const bool answered = asked > 0 && bs_store_run(store, err);
    for (size_t i = 0, reply = 0; i < count; i++)
        if (answers[i] == BLOOMSWAP_MAYBE)
            answers[i] =
                answered ? read_test(store, reply++, layout->shape.hashes) : BLOOMSWAP_UNAVAILABLE;
    return answered && asked == count;
}

static void queue_add(bs_store *store, const bs_layout *layout, const bs_hash *hashes, size_t count)
{
    const bs_key_role config = store->storage->name_config ? BS_KEY_CONFIG : BS_KEY_NONE;
    bs_redis *redis = bs_store_script(store, 0, bs_lua_string_add, BS_KEYS(BS_KEY_LIVE, config));
    uint64_t positions[BS_MAX_HASHES];

    bs_redis_int(redis, (int64_t)layout->shape.bits);
    bs_redis_int(redis, layout->shape.hashes);
    for (size_t i = 0; i < count; i++) {
        layout->format->locate(layout, hashes[i], positions);
        for (uint32_t j = 0; j < layout->shape.hashes; j++)
            bs_redis_int(redis, (int64_t)positions[j]);
    }
}

bool bs_string_add(bs_store *store, const bs_layout *layout, const bs_bytes *members, size_t count,
                   bs_error *err)
{
    bs_hash *hashes = bs_alloc(count, sizeof *hashes, err);
    const bool hashed =
        hashes && layout->format->hash(&layout->encoding, members, count, hashes, err);
    const size_t most = BITS_PER_SCRIPT / layout->shape.hashes;
    size_t scripts = 0;

    for (size_t done = 0; hashed && done < count; done += most, scripts++)
        queue_add(store, layout, hashes + done, bs_min(count - done, most));
    free(hashes);
    if (!hashed || !bs_store_run(store, err))
        return false;
    for (size_t i = 0; i < scripts; i++)
        if (bs_reply_int(bs_redis_reply(store->redis, i)) != 1)
            return bs_fail(err, BS_ERR_FAILED, "add the members again",
                           "the filter at key %s vanished or was resized during the add",
                           bs_key_label_of(store->key).text);
    return true;
}

bool bs_string_create(bs_shadow *shadow, uint32_t shard, bs_bytes image, uint64_t members,
                      bs_error *err)
{
    bs_witnesses_choose(image, &shadow->published);
    return bs_shadow_bits_create(shadow, shard, image, members, err);
}

const bs_storage bs_storage_string = {
    .name = "string",
    .has_bits = true,
    .inspect = bs_string_inspect,
    .recognise = bs_string_recognise,
    .contains = bs_string_contains,
    .add = bs_string_add,
    .create = bs_string_create,
    .write = bs_shadow_bits_write,
    .swap = bs_shadow_queue_bare_swap,
};
