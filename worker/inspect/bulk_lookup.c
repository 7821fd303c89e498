#include "inspect/bulk_lookup.h"

#include <inttypes.h>
#include <stdio.h>

#include <xxhash.h>

#include "store/copy.h"

enum { COPY_TRIES = 3, LEAST_PROBES = 100000, MOST_PROBES = 1000000, PROBE_TEXT = 40 };

static bool copy_once(bs_mirror *mirror, bs_error *err)
{
    const bs_spec *spec = mirror->spec;
    const bs_shape shape = mirror->layout.shape;
    bs_redis *redis = bs_lookup_redis(mirror->lookup);
    bs_live live;

    mirror->copy = bs_live_copy(redis, spec->key, &mirror->layout, mirror->waiter, err);
    if (!mirror->copy || !bs_live_inspect(redis, spec->key, spec->format, 1, &live, err)
        || !bs_lookup_layout(mirror->lookup, &mirror->layout, err))
        return false;
    /* A swap that keeps the shape does no harm: either filter's bits stand for the same members. */
    if (live.mixed || shape.bits != mirror->layout.shape.bits
        || shape.hashes != mirror->layout.shape.hashes)
        bs_mirror_close(mirror);
    return true;
}

bool bs_mirror_open(bs_mirror *mirror, bs_error *err)
{
    if (!bs_lookup_layout(mirror->lookup, &mirror->layout, err))
        return false;
    if (mirror->spec->format->storage == BS_STORAGE_MODULE)
        return true;
    for (int tries = 0; tries < COPY_TRIES && !mirror->copy; tries++) {
        if (!copy_once(mirror, err))
            return false;
    }
    if (!mirror->copy)
        bs_context_log(mirror->waiter->context, BS_INFO,
                       "the filter is amid a resize; asking Redis for each row, which is slower");
    return true;
}

void bs_mirror_close(bs_mirror *mirror)
{
    bs_image_free(mirror->copy);
    mirror->copy = NULL;
}

static bool test_as(bs_mirror *mirror, const bs_encoding *encoding, const bs_bytes *members,
                    size_t count, bool *found, bs_error *err)
{
    const bs_spec *spec = mirror->spec;
    bs_hash hashes[BS_MIRROR_BATCH];
    bloomswap_answer answers[BS_MIRROR_BATCH];

    if (mirror->copy) {
        if (!spec->format->hash(encoding, members, count, hashes, err))
            return false;
        bs_image_test(mirror->copy, hashes, count, found);
        return true;
    }
    /* BF.MEXISTS needs no shape, so it can do without the lookup's checks on each batch. */
    if (!(spec->format->storage == BS_STORAGE_MODULE
              ? bs_live_contains(bs_lookup_redis(mirror->lookup), spec->key, &mirror->layout,
                                 members, count, answers, err)
              : bs_lookup_contains(mirror->lookup, members, count, answers, err)))
        return false;
    for (size_t i = 0; i < count; i++)
        found[i] = answers[i] == BLOOMSWAP_MAYBE;
    return true;
}

bool bs_mirror_test(bs_mirror *mirror, const bs_bytes *members, size_t count, bool *found,
                    bs_error *err)
{
    return test_as(mirror, &mirror->layout.encoding, members, count, found, err);
}

bool bs_mirror_probe(bs_mirror *mirror, uint64_t *probes, uint64_t *found, bs_error *err)
{
    const bs_format *format = mirror->spec->format;
    const uint64_t bits = mirror->layout.shape.bits * mirror->layout.shape.shards;
    /* Where they cost little beside the scan, take enough to resolve a low rate. */
    const uint64_t wanted = mirror->copy && bits > MOST_PROBES ? MOST_PROBES : LEAST_PROBES;
    /* Any number could be a member, so the probes are hashed as strings whatever the type. */
    const bs_encoding as_text = {.codec = mirror->layout.encoding.codec, .type = BS_TYPE_STRING};
    char texts[BS_MIRROR_BATCH][PROBE_TEXT];
    bs_bytes members[BS_MIRROR_BATCH];
    bool hits[BS_MIRROR_BATCH];

    *probes = *found = 0;
    if (format->exact || (format->typed && !mirror->copy))
        return true;
    while (*probes < wanted) {
        const size_t count = bs_min(wanted - *probes, BS_MIRROR_BATCH);

        for (size_t i = 0; i < count; i++, ++*probes) {
            (void)snprintf(texts[i], PROBE_TEXT, "bloomswap-probe-%016" PRIx64,
                           (uint64_t)XXH3_64bits_withSeed("", 0, *probes));
            members[i] = bs_text(texts[i]);
        }
        if (!test_as(mirror, &as_text, members, count, hits, err)
            || !bs_wait_tick(mirror->waiter, NULL, err))
            return false;
        for (size_t i = 0; i < count; i++)
            *found += hits[i];
    }
    return true;
}
