#include "rebuild/target.h"

#include <stdlib.h>

#include "store/shadow_bits.h"

static bool make_shadow(bs_target *target, bs_error *err)
{
    bs_session *session = target->session;

    target->shadow = bs_shadow_new(session->lease, &target->layout, &session->view,
                                   session->spec->upload_rate, err);
    /* The upload waits for other workers' monitors to close. One may belong to a frozen worker, so
     * the repair of a damaged filter waits only for the length of a lease. */
    if (target->shadow && session->spec->meets_monitors)
        target->shadow->pace.monitor_wait_ms = session->view.live.state == BS_LIVE_WHOLE
                                                   ? session->spec->capture.max_wait_ms
                                                   : session->spec->lease_ms;
    return target->shadow != NULL;
}

static bool make_image(bs_target *target, bool with_removals, bs_error *err)
{
    target->image = bs_image_new(&target->layout, err);
    if (!target->image || !with_removals)
        return target->image != NULL;
    target->counts = bs_counting_filter_new(&target->layout, err);
    return target->counts != NULL;
}

bs_target *bs_target_new(bs_session *session, const bs_plan *plan, bool with_removals,
                         bs_error *err)
{
    bs_target *target = bs_alloc(1, sizeof *target, err);

    if (!target)
        return NULL;
    *target = (bs_target){.session = session,
                          .layout = plan->layout,
                          .sampling = plan->live.members > 0 && !plan->live.comparable};
    if (plan->server_builds ? make_shadow(target, err) && bs_shadow_reserve(target->shadow, err)
                            : make_image(target, with_removals, err))
        return target;
    bs_target_free(target);
    return NULL;
}

void bs_target_free(bs_target *target)
{
    if (!target)
        return;
    bs_shadow_free(target->shadow);
    bs_counting_filter_free(target->counts);
    bs_image_free(target->image);
    bs_member_list_free(&target->sample.kept);
    free(target);
}

static bool count_scanned(bs_target *target, size_t count, bs_error *err)
{
    target->rows += count;
    target->session->context.phase.done = target->rows;
    return bs_wait_tick(&target->session->waiter, NULL, err);
}

static bool take_hashes(bs_target *target, const bs_hash *hashes, size_t count, bs_error *err)
{
    bs_image_add(target->image, hashes, count);
    if (target->counts)
        bs_counting_filter_add(target->counts, hashes, count, NULL);
    return count_scanned(target, count, err);
}

static bool take_integers(void *owner, const int64_t *members, size_t count, bs_error *err)
{
    bs_target *target = owner;
    bs_integer_hasher *hash = bs_layout_integer_hasher(&target->layout);
    bs_hash hashes[BS_DECODE_BATCH];

    hash(members, count, hashes);
    return take_hashes(target, hashes, count, err);
}

static bool take_members(void *owner, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_target *target = owner;
    const bs_layout *layout = &target->layout;
    bs_hash hashes[BS_DECODE_BATCH];

    if (target->sampling && !bs_sample_offer(&target->sample, members, count, err))
        return false;
    if (target->shadow)
        return bs_shadow_send(target->shadow, members, count, err)
               && count_scanned(target, count, err);
    return layout->format->hash(&layout->encoding, members, count, hashes, err)
           && take_hashes(target, hashes, count, err);
}

bool bs_target_fill(bs_target *target, bs_source *source, bs_error *err)
{
    /* A sample needs the members as text. */
    const bool hashes_integers =
        target->image && !target->sampling && bs_layout_integer_hasher(&target->layout);
    const bs_member_sink sink = {take_members, hashes_integers ? take_integers : NULL, target,
                                 &target->nulls, &target->rows};

    if (!bs_source_scan(source, sink, err))
        return false;
    if (target->shadow)
        return bs_shadow_finish(target->shadow, &target->bytes, err);
    target->bytes = bs_image_shard(target->image, 0).size * target->layout.shape.shards;
    return true;
}

/* Takes at most BS_HASH_BATCH. Whatever is in the image or the counts is in Redis too, so only the
 * members with a new bit are sent. */
static bool add_hashes(void *owner, const bs_hash *hashes, size_t count, bs_error *err)
{
    bs_target *target = owner;
    bool known[BS_HASH_BATCH];
    bs_hash unknown[BS_HASH_BATCH];
    size_t kept = 0;

    if (target->counts)
        bs_counting_filter_add(target->counts, hashes, count, known);
    else
        bs_image_test(target->image, hashes, count, known);
    for (size_t i = 0; i < count; i++)
        if (!known[i])
            unknown[kept++] = hashes[i];
    if (target->image)
        bs_image_add(target->image, unknown, kept);
    target->caught_up += kept;
    return !target->shadow || bs_shadow_set_bits(target->shadow, unknown, kept, err);
}

/* Adds at most BS_HASH_BATCH captured members. */
static bool add_batch(bs_target *target, const bs_bytes *members, size_t count, bs_error *err)
{
    const bs_layout *layout = &target->layout;
    bs_hash hashes[BS_HASH_BATCH];
    bool known[BS_HASH_BATCH] = {0};
    bs_bytes unknown[BS_HASH_BATCH];
    size_t kept = 0;

    if (!layout->format->hash(&layout->encoding, members, count, hashes, err))
        return false;
    if (!target->shadow || !target->session->store->storage->insert)
        return add_hashes(target, hashes, count, err);

    /* The shadow is a BF.* filter, and the server puts a new member in whichever sub-filter it
     * likes. So the image is not updated, and vouches only for the members that were uploaded. */
    if (target->image)
        bs_image_test(target->image, hashes, count, known);
    for (size_t i = 0; i < count; i++)
        if (!known[i])
            unknown[kept++] = members[i];
    return bs_shadow_insert(target->shadow, unknown, kept, &target->caught_up, err);
}

static bool add(void *target, const bs_bytes *members, size_t count, bs_error *err)
{
    for (size_t done = 0; done < count; done += BS_HASH_BATCH)
        if (!add_batch(target, members + done, bs_min(count - done, BS_HASH_BATCH), err))
            return false;
    return true;
}

static bool remove_members(void *owner, const bs_bytes *members, size_t count, bs_error *err)
{
    const bs_target *target = owner;

    return !target->counts || bs_counting_filter_remove(target->counts, members, count, err);
}

static bool set_deadline(void *owner, int64_t ms, bs_error *err)
{
    const bs_target *target = owner;

    return bs_shadow_set_deadline(target->shadow, ms, err);
}

bs_capture_sink bs_target_sink(bs_target *target)
{
    return (bs_capture_sink){add, add_hashes, remove_members, set_deadline, target};
}

bool bs_target_upload(bs_target *target, bs_error *err)
{
    if (target->shadow)
        return true;
    bs_context_expect(&target->session->context, target->bytes, NULL);
    if (!make_shadow(target, err)
        || !bs_shadow_upload(target->shadow, target->image, target->rows + target->caught_up, err))
        return false;
    if (target->counts) {
        bs_image_free(target->image);
        target->image = NULL;
    }
    return true;
}
