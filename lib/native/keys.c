#include "native/keys.h"

#include <inttypes.h>
#include <stdio.h>

#include "redis/slot.h"

void bs_key_shard(const char *key, uint32_t shard, bs_buffer *out)
{
    bs_buffer_clear(out);
    if (shard == 0)
        bs_buffer_printf(out, "%s", key);
    else
        bs_buffer_printf(out, "%s:shard:%" PRIu32, key, shard);
}

void bs_key_helper(const char *key, const char *role, bs_buffer *out)
{
    bs_bytes tag = bs_redis_hash_tag(bs_text(key));
    char number[12];

    /* A key such as "a}b" cannot stand inside braces. The lowest number in its slot can, and
     * every slot has one below 110,000. */
    if (memchr(tag.data, '}', tag.size)) {
        unsigned slot = bs_redis_slot(tag);
        unsigned candidate = 0;
        do {
            (void)snprintf(number, sizeof number, "%u", candidate++);
            tag = bs_text(number);
        } while (bs_redis_slot(tag) != slot);
    }
    bs_buffer_clear(out);
    bs_buffer_printf(out, "bloomswap:{%.*s}:%s:%s", (int)tag.size, tag.data, key, role);
}
