#include "store/identify.h"

#include "store/storage.h"

bool bs_is_module_type(const char *type)
{
    return strcmp(type, "MBbloom--") == 0 || strcmp(type, "bloomfltr") == 0;
}

/* Of the last pipeline's first command. */
static const char *type_of(const bs_redis *redis)
{
    const bs_reply *reply = bs_redis_reply(redis, 0);

    return bs_reply_kind_of(reply) == BS_REPLY_BYTES ? bs_reply_text(reply) : "none";
}

static bool identify_string(bs_redis *redis, bs_bytes key, bs_identity *identity, bs_error *err)
{
    bs_native_header header;

    bs_redis_key_command(redis, key, "GETRANGE");
    bs_redis_int(redis, 0);
    bs_redis_int(redis, BS_NATIVE_HEADER_BYTES - 1);
    if (!bs_redis_send(redis, err))
        return false;
    if (bs_native_header_read(bs_reply_bytes(bs_redis_reply(redis, 0)), &header)
        != BS_NATIVE_FOREIGN)
        identity->format = &bs_format_native;
    return true;
}

bool bs_identify(bs_redis *redis, bs_bytes key, bs_identity *identity, bs_error *err)
{
    BS_SCOPED(bs_buffer) config = {0};

    bs_storage_of(&bs_format_redisson)->name_config(key, &config);
    bs_redis_key_command(redis, key, "TYPE");
    bs_redis_key_command(redis, bs_buffer_bytes(&config), "HGET");
    bs_redis_text(redis, "hashIterations");
    if (!bs_redis_send(redis, err) || !bs_buffer_ok(&config, err))
        return false;

    const char *type = type_of(redis);
    const bool has_config = bs_reply_kind_of(bs_redis_reply(redis, 1)) == BS_REPLY_BYTES;

    identity->exists = has_config || strcmp(type, "none") != 0;
    identity->format = bs_is_module_type(type) ? &bs_format_redisbloom
                       : has_config            ? &bs_format_redisson
                                               : NULL;
    return strcmp(type, "string") != 0 || identify_string(redis, key, identity, err);
}

bool bs_find_serialized(bs_redis *redis, bs_bytes name, bs_buffer *key, bs_error *err)
{
    /* Java's stream header, the tag of a String, and its length. */
    uint8_t prefix[] = {0xac, 0xed, 0x00, 0x05, 't', 0, 0};

    bs_store_be(prefix + sizeof prefix - 2, 2, name.size);
    bs_buffer_append(key, prefix, sizeof prefix);
    bs_buffer_append(key, name.data, name.size);
    bs_redis_key_command(redis, bs_buffer_bytes(key), "TYPE");
    if (!bs_redis_send(redis, err) || !bs_buffer_ok(key, err))
        return false;
    if (strcmp(type_of(redis), "none") == 0)
        bs_buffer_clear(key);
    return true;
}
