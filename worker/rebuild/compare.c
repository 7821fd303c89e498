#include "rebuild/compare.h"

#include <math.h>

#include "store/live_bits.h"

/* ENOUGH_MISSES absent rows give the share of absent rows within about 2%. LOOKUPS rows without an
 * absent one put that share below 0.1%. */
enum { ENOUGH_MISSES = 2000, LOOKUPS = 4096 };

/* Estimates the distinct members of the new filter. The number of rows is exact, but a source may
 * give a member twice. So the estimate from the filter's bits is used only if it is clearly lower,
 * and the filter is empty enough for it to be reliable. */
static void count_members(const bs_target *target, bs_comparison *found)
{
    const double rows = (double)target->rows;
    const bs_layout *layout = &target->layout;
    double distinct = target->shadow ? (double)target->shadow->published.items : 0;
    double fill = 0;

    if (target->image) {
        const bs_windows windows = bs_windows_over(layout, target->bytes, false);
        const uint64_t set = bs_image_count(target->image, &windows);

        distinct = bs_windows_members(&windows, set, windows.bits) - (double)target->caught_up;
        fill = (double)set / (double)windows.bits;
    }

    const bool repeats = fill < 0.9 && distinct < 0.995 * rows - sqrt(rows);
    /* When we upload a BF.* filter, we set its counter of items to the number of rows. */
    const bool counts_rows = target->image && !target->session->store->storage->has_bits;

    found->members = repeats || layout->format->exact ? distinct : rows;
    found->bias = (counts_rows ? rows : distinct) - found->members;
}

/* The count estimated from the live filter's bits was off by `bias` at the last build. If it is
 * still the filter that we built, assume that it still is. */
static double correct_bias(const bs_redis_view *view, double members)
{
    if (bs_redis_view_is_damaged(view) || members < 1)
        return members;
    return fmax(members - (double)view->state.bias, 1);
}

/* Consider the bits that one filter leaves clear. The members that only the other filter holds set
 * the same share of those bits as they would of an empty filter, so that share gives their
 * number. */
static bool compare_bits(const bs_target *target, const bs_live_stats *before,
                         const bs_live_stats *after, bs_comparison *found, bs_error *err)
{
    const bs_windows windows = bs_windows_over(&target->layout, after->live.bytes, false);
    const uint64_t built = bs_image_count(target->image, &windows);
    bs_overlap overlap = {.image = target->image};

    if (!bs_live_bits_overlap(target->session->store, &windows, &overlap, err))
        return false;

    const uint64_t clear = windows.bits - bs_min(overlap.live, windows.bits);
    /* These are the application's adds during the scan, less those that the capture has already put
     * into the new filter. */
    const double added_meanwhile = fmax(0, bs_windows_members(&windows, overlap.live, windows.bits)
                                               - before->members - (double)target->caught_up);
    const double live_alone =
        bs_windows_members(&windows, overlap.live - overlap.both, windows.bits - built);

    found->dropped = live_alone - added_meanwhile;
    found->sampled = !windows.whole;
    if (target->layout.format->exact) {
        /* The windows end with the live string, and the new one may be longer. */
        found->gained = found->members - (double)overlap.both;
        return true;
    }
    found->gained = bs_windows_members(&windows, built - overlap.both, clear);
    found->chance = pow(1 - (double)clear / (double)windows.bits, target->layout.shape.hashes);
    found->too_full = bs_is_too_full_to_compare(found->chance, (double)clear * (double)built
                                                                   / (double)windows.bits);
    return true;
}

static bool compare_sample(bs_target *target, const bs_layout *live, bs_comparison *found,
                           bs_error *err)
{
    const bs_bytes *members = bs_sample_shuffle(&target->sample);
    const size_t count = target->sample.kept.count;
    size_t asked = 0, missed = 0;

    if (!bs_measure_false_positives(target->session, live, &found->chance, err))
        return false;
    do {
        const size_t taken = bs_min(count - asked, LOOKUPS);
        size_t present;

        if (!bs_live_look_up(target->session, live, members + asked, taken, &present, NULL, err))
            return false;
        asked += taken;
        missed += taken - present;
    } while (asked < count && missed > 0 && missed < ENOUGH_MISSES);

    const double expected_misses = (1 - found->chance) * (double)asked;
    found->too_full = bs_is_too_full_to_compare(found->chance, expected_misses);
    found->sampled = asked < target->rows;
    found->gained = found->members * (double)missed / fmax(expected_misses, 1);
    found->dropped = found->live - found->members + fmin(found->gained, found->members);
    return true;
}

/* With only the two counts to go by, assume that the larger filter holds all of the smaller one. */
static void compare_counts(bs_comparison *found)
{
    found->dropped = found->live - found->members;
    found->gained = found->members - found->live;
}

bool bs_compare(bs_target *target, const bs_live_stats *before, bs_comparison *found, bs_error *err)
{
    bs_session *session = target->session;
    const bool empty = target->rows == 0;
    bs_live_stats after;
    bool ok = true;

    *found = (bs_comparison){0};
    if (!bs_live_stats_read(session, &target->layout, empty, &after, err))
        return false;
    count_members(target, found);
    /* The live filter may have been evicted during the scan, so take the lower count. */
    found->live =
        correct_bias(&session->view, empty ? after.members : fmin(before->members, after.members));

    /* A native filter that is not whole answers nothing. */
    const bool answers = after.live.state == BS_LIVE_WHOLE || !session->store->storage->has_header;
    if (!empty && before->comparable && after.comparable)
        ok = compare_bits(target, before, &after, found, err);
    else if (found->live > 0 && answers && target->sample.kept.count > 0)
        ok = compare_sample(target, &after.layout, found, err);
    else
        compare_counts(found);
    if (found->too_full)
        compare_counts(found);
    found->dropped = fmin(fmax(found->dropped, 0), found->live);
    found->gained = fmin(fmax(found->gained, 0), found->members);
    bs_member_list_free(&target->sample.kept);
    return ok;
}
