#include "rebuild/sample.h"

#include <xxhash.h>

#include "native/layout.h"

enum { MOST_MEMBERS = 65536, MOST_BYTES = 2 << 20, MOST_HALVINGS = 32 };

static uint64_t draw_below(bs_sample *sample, uint64_t limit)
{
    return bs_scale(XXH3_64bits_withSeed("", 0, sample->draws++), limit);
}

static bool toss_coin(void *sample)
{
    return draw_below(sample, 2) == 1;
}

/* The gaps are random, since rows often come in a pattern. */
static bool take_member(bs_sample *sample, bs_bytes member, bs_error *err)
{
    bs_member_list *kept = &sample->kept;

    sample->skip += 1 + draw_below(sample, (UINT64_C(2) << sample->halvings) - 1);
    if (!bs_member_list_add(kept, &member, 1, err))
        return false;
    if (kept->count >= MOST_MEMBERS || kept->bytes.size >= MOST_BYTES) {
        bs_member_list_thin(kept, toss_coin, sample);
        sample->halvings += sample->halvings < MOST_HALVINGS;
    }
    return true;
}

bool bs_sample_offer(bs_sample *sample, const bs_bytes *members, size_t count, bs_error *err)
{
    while (sample->skip < count)
        if (!take_member(sample, members[sample->skip], err))
            return false;
    sample->skip -= count;
    return true;
}

const bs_bytes *bs_sample_shuffle(bs_sample *sample)
{
    bs_bytes *members = bs_member_list_items(&sample->kept);

    for (size_t left = sample->kept.count; left > 1; left--) {
        const size_t chosen = draw_below(sample, left);
        const bs_bytes last = members[left - 1];

        members[left - 1] = members[chosen];
        members[chosen] = last;
    }
    return members;
}
