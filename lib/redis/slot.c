#include "redis/slot.h"

bs_bytes bs_redis_hash_tag(bs_bytes key)
{
    const uint8_t *open = key.size ? memchr(key.data, '{', key.size) : NULL;

    if (!open)
        return key;

    const uint8_t *tag = open + 1;
    const uint8_t *close = memchr(tag, '}', key.size - (size_t)(tag - key.data));
    return close && close > tag ? (bs_bytes){tag, (size_t)(close - tag)} : key;
}

/* CRC-16/XMODEM, a byte at a time: its polynomial is sparse enough to need no table. */
unsigned bs_redis_slot(bs_bytes key)
{
    bs_bytes tag = bs_redis_hash_tag(key);
    unsigned crc = 0;

    for (size_t i = 0; i < tag.size; i++) {
        unsigned x = crc >> 8 ^ tag.data[i];
        x ^= x >> 4;
        crc = (crc << 8 ^ x << 12 ^ x << 5 ^ x) & 0xffff;
    }
    return crc % BS_REDIS_SLOTS;
}
