#include "format/counters.h"

#include <stdlib.h>

#include "format/pages.h"

enum { SATURATED = 15, BATCH_INDEXES = 1024 };

struct bs_counters {
    bs_layout layout;
    uint8_t *pairs;
    size_t size;
    uint64_t highest; /* index that was ever counted: a bitmap's are mostly unused */
};

bs_counters *bs_counters_new(const bs_layout *layout, bs_error *err)
{
    bs_counters *counters = bs_alloc(1, sizeof *counters, err);

    if (!counters)
        return NULL;
    counters->layout = *layout;
    counters->size = (layout->shape.bits * layout->shape.shards + 1) / 2;
    counters->pairs = bs_pages_new(counters->size, err);
    if (counters->pairs)
        return counters;
    free(counters);
    return NULL;
}

void bs_counters_free(bs_counters *counters)
{
    if (counters)
        bs_pages_free(counters->pairs, counters->size);
    free(counters);
}

static unsigned shift_of(uint64_t index)
{
    return index % 2 * 4;
}

static unsigned value_at(const bs_counters *counters, uint64_t index)
{
    return (unsigned)counters->pairs[index / 2] >> shift_of(index) & SATURATED;
}

static void find_indexes(const bs_counters *counters, const bs_hash *hashes, size_t count,
                         uint64_t *indexes)
{
    const bs_shape *shape = &counters->layout.shape;

    counters->layout.format->locate(&counters->layout, hashes, count, indexes);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < shape->hashes; j++, indexes++) {
            *indexes += bs_shard_of(hashes[i], shape->shards) * shape->bits;
            __builtin_prefetch(counters->pairs + *indexes / 2, 1);
        }
    }
}

void bs_counters_add(bs_counters *counters, const bs_hash *hashes, size_t count, bool *known)
{
    const uint32_t each = counters->layout.shape.hashes;
    uint64_t indexes[BATCH_INDEXES];

    for (size_t done = 0; done < count;) {
        const size_t end = done + bs_min(count - done, BATCH_INDEXES / each);

        find_indexes(counters, hashes + done, end - done, indexes);
        for (const uint64_t *index = indexes; done < end; done++) {
            bool was_zero = false;

            for (uint32_t j = 0; j < each; j++, index++) {
                const unsigned value = value_at(counters, *index);

                was_zero |= value == 0;
                counters->highest = *index > counters->highest ? *index : counters->highest;
                counters->pairs[*index / 2] += (uint8_t)((value < SATURATED) << shift_of(*index));
            }
            if (known)
                known[done] = !was_zero;
        }
    }
}

/* A member can have the same bit more than once. */
static bool can_remove(const bs_counters *counters, const uint64_t *indexes)
{
    for (uint32_t j = 0; j < counters->layout.shape.hashes; j++) {
        const unsigned value = value_at(counters, indexes[j]);
        unsigned times = 1;

        for (uint32_t earlier = 0; earlier < j; earlier++)
            times += indexes[earlier] == indexes[j];
        if (value < times && value < SATURATED)
            return false;
    }
    return true;
}

bool bs_counters_remove(bs_counters *counters, bs_hash hash, uint64_t *zeroed, size_t *count)
{
    uint64_t indexes[BS_MAX_HASHES];

    find_indexes(counters, &hash, 1, indexes);
    *count = 0;
    if (!can_remove(counters, indexes))
        return false;
    for (uint32_t j = 0; j < counters->layout.shape.hashes; j++) {
        const unsigned value = value_at(counters, indexes[j]);

        if (value < SATURATED)
            counters->pairs[indexes[j] / 2] -= (uint8_t)(1U << shift_of(indexes[j]));
        if (value == 1)
            zeroed[(*count)++] = indexes[j];
    }
    return true;
}

bool bs_counters_is_zero(const bs_counters *counters, uint64_t index)
{
    return value_at(counters, index) == 0;
}

size_t bs_counters_sample(const bs_counters *counters, uint64_t *indexes, size_t most)
{
    const bs_bytes pairs = {counters->pairs, counters->highest / 2 + 1};
    size_t found = 0;

    for (size_t at = 0; (at = bs_bytes_skip_zeros(pairs, at)) < pairs.size;
         at += pairs.size / most + 1)
        indexes[found++] = 2 * at + bs_counters_is_zero(counters, 2 * at);
    return found;
}
