#include "store/witness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void bs_witnesses_name(const uint64_t *offsets, size_t count, bs_published *published)
{
    size_t used = 0;

    published->witnesses[0] = '\0';
    for (size_t i = 0; i < count; i++)
        used += (size_t)snprintf(published->witnesses + used, sizeof published->witnesses - used,
                                 "%s%" PRIu64, i > 0 ? " " : "", offsets[i]);
}

void bs_witnesses_choose(bs_bytes string, bs_published *published)
{
    /* Where the oldest ids have been cleared, a bitmap begins with nothing but zeros. */
    const size_t stretch = (string.size - bs_bytes_skip_zeros(string, 0)) / BS_WITNESSES + 1;
    uint64_t offsets[BS_WITNESSES];
    size_t found = 0;

    for (size_t at = 0; (at = bs_bytes_skip_zeros(string, at)) < string.size; at += stretch) {
        unsigned bit = 0;

        while (!(string.data[at] & 0x80U >> bit))
            bit++;
        offsets[found++] = 8 * at + bit;
    }
    bs_witnesses_name(offsets, found, published);
}

bool bs_witnesses_test(bs_store *store, const bs_published *published, double *share, bs_error *err)
{
    size_t asked = 0;
    size_t set = 0;
    char *end = NULL;

    for (const char *at = published->witnesses;; at = end, asked++) {
        const uint32_t offset = (uint32_t)strtoull(at, &end, 10);

        if (end == at)
            break;
        bs_redis_int(bs_store_command(store, 0, BS_KEY_LIVE, "GETBIT"), offset);
    }
    if (asked > 0 && !bs_store_run(store, err))
        return false;
    for (size_t i = 0; i < asked; i++)
        set += bs_reply_int(bs_redis_reply(store->redis, i)) != 0;
    *share = asked > 0 ? (double)set / (double)asked : 1;
    return true;
}
