#include "native/keys.h"

#include <inttypes.h>
#include <stdio.h>

#include "redis/slot.h"

void bs_key_shard(bs_bytes key, uint32_t shard, bs_buffer *out)
{
    bs_buffer_clear(out);
    bs_buffer_append(out, key.data, key.size);
    if (shard > 0)
        bs_buffer_printf(out, ":shard:%" PRIu32, shard);
}

void bs_key_helper(bs_bytes key, const char *role, bs_buffer *out)
{
    bs_bytes tag = bs_redis_hash_tag(key);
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
    bs_buffer_printf(out, "bloomswap:{");
    bs_buffer_append(out, tag.data, tag.size);
    bs_buffer_printf(out, "}:");
    bs_buffer_append(out, key.data, key.size);
    bs_buffer_printf(out, ":%s", role);
}

void bs_key_spell(bs_bytes key, bs_buffer *out)
{
    const bool binary = memchr(key.data, '\0', key.size);

    bs_buffer_clear(out);
    for (size_t i = 0; i < key.size; i++) {
        if (binary && (key.data[i] < ' ' || key.data[i] > '~'))
            bs_buffer_printf(out, "\\x%02x", key.data[i]);
        else
            bs_buffer_append(out, &key.data[i], 1);
    }
}

bs_key_label bs_key_label_of(bs_bytes key)
{
    bs_key_label label;
    BS_SCOPED(bs_buffer) text = {0};

    bs_key_spell(key, &text);
    (void)snprintf(label.text, sizeof label.text, "%s", bs_buffer_text(&text));
    return label;
}
