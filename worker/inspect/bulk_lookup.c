#include "inspect/bulk_lookup.h"

#include "format/probe.h"
#include "store/live_bits.h"

enum { COPY_TRIES = 3, LEAST_PROBES = 100000, MOST_PROBES = 1000000 };

static bool copy_once(bs_bulk_lookup *bulk, bs_error *err)
{
    bs_session *session = bulk->session;
    const bs_shape shape = bulk->layout.shape;

    bulk->copy = bs_live_bits_copy(session->store, &bulk->layout, err);
    if (!bulk->copy || !bs_lookup_layout(bulk->session, &bulk->layout, err))
        return false;
    /* A resize during the copy spoils it. A swap that keeps the shape does no harm, because a
     * member has the same bits in the old filter and the new. */
    if (session->view.live.mixed || shape.bits != bulk->layout.shape.bits
        || shape.hashes != bulk->layout.shape.hashes)
        bs_bulk_lookup_close(bulk);
    return true;
}

bool bs_bulk_lookup_open(bs_bulk_lookup *bulk, bs_error *err)
{
    bs_session *session = bulk->session;

    if (!bs_lookup_layout(bulk->session, &bulk->layout, err))
        return false;
    if (!session->store->storage->has_bits)
        return true;
    for (int tries = 0; tries < COPY_TRIES && !bulk->copy; tries++)
        if (!copy_once(bulk, err))
            return false;
    if (!bulk->copy)
        bs_context_log(&session->context, BS_INFO,
                       "the filter is amid a resize; asking Redis for each row, which is slower");
    return true;
}

void bs_bulk_lookup_close(bs_bulk_lookup *bulk)
{
    bs_image_free(bulk->copy);
    bulk->copy = NULL;
}

static bool test_as(bs_bulk_lookup *bulk, const bs_layout *layout, const bs_bytes *members,
                    size_t count, bool *found, bs_error *err)
{
    bs_store *store = bulk->session->store;
    bs_hash hashes[BS_HASH_BATCH];
    bloomswap_answer answers[BS_HASH_BATCH];

    if (bulk->copy) {
        if (!layout->format->hash(&layout->encoding, members, count, hashes, err))
            return false;
        bs_image_test(bulk->copy, hashes, count, found);
        return true;
    }
    /* With BF.* the server computes the bit positions itself, so there is no need for
     * bs_lookup_contains to check the filter's shape before and after. */
    if (store->storage->has_bits ? !bs_lookup_contains(bulk->session, members, count, answers, err)
                                 : !bs_live_contains(store, layout, members, count, answers, err))
        return false;
    for (size_t i = 0; i < count; i++)
        found[i] = answers[i] == BLOOMSWAP_MAYBE;
    return true;
}

bool bs_bulk_lookup_test(bs_bulk_lookup *bulk, const bs_bytes *members, size_t count, bool *found,
                         bs_error *err)
{
    return test_as(bulk, &bulk->layout, members, count, found, err);
}

bool bs_bulk_lookup_probe(bs_bulk_lookup *bulk, uint64_t *probes, uint64_t *found, bs_error *err)
{
    const bs_layout layout = bs_non_members_layout(bulk->layout);
    const uint64_t bits = layout.shape.bits * layout.shape.shards;
    /* In a copy of a large filter, probes cost little beside the scan, so take enough to measure a
     * low rate. */
    const uint64_t wanted = bulk->copy && bits > MOST_PROBES ? MOST_PROBES : LEAST_PROBES;
    bs_non_members batch = {0};
    bool hits[BS_HASH_BATCH];

    *probes = *found = 0;
    if (layout.format->exact || (layout.format->typed && !bulk->copy))
        return true;
    while (batch.made < wanted) {
        const size_t count = bs_min(wanted - batch.made, BS_HASH_BATCH);

        bs_non_members_next(&batch, count);
        if (!test_as(bulk, &layout, batch.members, count, hits, err)
            || !bs_context_check(&bulk->session->context, err))
            return false;
        for (size_t i = 0; i < count; i++)
            *found += hits[i];
    }
    *probes = wanted;
    return true;
}
