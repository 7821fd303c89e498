#include "store/witness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/storage.h"

void bs_witnesses_name(const uint64_t *offsets, size_t count, bs_imprint *imprint)
{
    size_t used = 0;

    imprint->witnesses[0] = '\0';
    for (size_t i = 0; i < count; i++)
        used += (size_t)snprintf(imprint->witnesses + used, sizeof imprint->witnesses - used,
                                 "%s%" PRIu64, i > 0 ? " " : "", offsets[i]);
}

void bs_witnesses_choose(bs_bytes string, bs_imprint *imprint)
{
    const size_t stretch = string.size / BS_WITNESSES + 1;
    uint64_t offsets[BS_WITNESSES];
    size_t found = 0;

    for (size_t at = 0; (at = bs_bytes_skip_zeros(string, at)) < string.size; at += stretch) {
        unsigned bit = 0;

        while (!(string.data[at] & 0x80U >> bit))
            bit++;
        offsets[found++] = 8 * at + bit;
    }
    bs_witnesses_name(offsets, found, imprint);
}

bool bs_witnesses_agree(bs_redis *redis, const char *key, const bs_imprint *imprint, bool *agree,
                        bs_error *err)
{
    size_t asked = 0;
    size_t set = 0;
    char *end = NULL;

    for (const char *at = imprint->witnesses;; at = end, asked++) {
        const uint32_t offset = (uint32_t)strtoull(at, &end, 10);

        if (end == at)
            break;
        bs_queue_on(redis, key, "GETBIT");
        bs_redis_int(redis, offset);
    }
    if (asked > 0 && !bs_redis_run(redis, err))
        return false;
    for (size_t i = 0; i < asked; i++)
        set += bs_reply_int(bs_redis_reply(redis, i)) != 0;
    *agree = 4 * set >= asked;
    return true;
}
