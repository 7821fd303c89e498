#include "recheck/row_check.h"

#include <math.h>

#include "filter/contents.h"
#include "live/spelling.h"
#include "store/live_bits.h"
#include "store/shadow_bits.h"

/* Rows are held until the read has ended, so that PostgreSQL does not wait for Redis. Past so many,
 * a copy of the filter costs Redis less than the lookups would. */
enum { MOST_HELD = 65536, MOST_HELD_BYTES = 4 << 20 };
/* If so many lists of absent rows show no other spelling, more of them will not. */
enum { MOST_SEARCHES = 8 };

bool bs_row_check_copy_filter(bs_row_check *check, bs_error *err)
{
    bs_store *store = check->session->store;
    bool fits = false;

    if (check->copy || !check->admission || !store->storage->has_bits)
        return true;
    if (!bs_admit_copy(check->admission, check->live->live.bytes, &fits, err))
        return false;
    if (fits)
        check->copy = bs_live_bits_copy(store, &check->live->layout, err);
    return !fits || check->copy;
}

/* Appends those of at most BS_HASH_BATCH rows that the copy lacks, or all if there is no copy.
 * Returns false, and appends nothing, if the format cannot hold one of them. */
static bool hold_batch(bs_row_check *check, const bs_bytes *rows, size_t count, bool *ok,
                       bs_error *err)
{
    const bs_layout *layout = &check->live->layout;
    bs_hash hashes[BS_HASH_BATCH];
    bool found[BS_HASH_BATCH] = {0};

    if (!layout->format->hash(&layout->encoding, rows, count, hashes, &check->unfit))
        return false;
    if (check->copy)
        bs_image_test(check->copy, hashes, count, found);
    for (size_t i = 0; *ok && i < count; i++)
        *ok = found[i] || bs_member_list_add(&check->held, &rows[i], 1, err);
    return true;
}

static bool hold(bs_row_check *check, const bs_bytes *rows, size_t count, bs_error *err)
{
    bool ok = true;

    for (size_t done = 0; ok && done < count; done += BS_HASH_BATCH) {
        const size_t taken = bs_min(count - done, BS_HASH_BATCH);

        /* A row that the format cannot hold must not cost the others their check, so try them one
         * by one. */
        if (!hold_batch(check, rows + done, taken, &ok, err))
            for (size_t i = 0; i < taken; i++)
                (void)hold_batch(check, rows + done + i, 1, &ok, err);
    }
    return ok;
}

/* Asks Redis about the rows, and appends to `held` those that the live filter lacks. */
static bool hold_absent(bs_row_check *check, const bs_bytes *rows, size_t count, bs_error *err)
{
    return bs_live_look_up(check->session, &check->live->layout, rows, count, &(size_t){0},
                           &check->held, err);
}

/* Replaces the held rows with those that `sift`, which is `hold` or `hold_absent`, selects. */
static bool narrow(bs_row_check *check,
                   bool (*sift)(bs_row_check *, const bs_bytes *, size_t, bs_error *),
                   bs_error *err)
{
    BS_SCOPED(bs_member_list) before = check->held;

    check->held = (bs_member_list){0};
    return sift(check, bs_member_list_items(&before), before.count, err);
}

static bool search_spellings(bs_row_check *check, bs_error *err)
{
    const bs_spec *spec = check->session->spec;
    const bool is_proven =
        !bs_misspelling_judge(&check->misspelling, INFINITY, spec, &(bs_error){0});

    if (check->searches++ >= MOST_SEARCHES || is_proven || spec->format->exact
        || spec->allow & 1U << BS_GUARD_ENCODING)
        return true;
    return bs_spelling_search(check->session, check->live, &check->held, &check->misspelling, err);
}

static bool restore_batch(bs_row_check *check, const bs_bytes *rows, size_t count, bs_error *err)
{
    const bs_layout *layout = &check->live->layout;
    bs_hash hashes[BS_HASH_BATCH];

    if (!check->session->store->storage->has_bits)
        return bs_shadow_insert(check->restorer, rows, count, &(uint64_t){0}, err);
    return layout->format->hash(&layout->encoding, rows, count, hashes, err)
           && bs_shadow_set_bits(check->restorer, hashes, count, err);
}

/* Adds the held rows, which are known to be absent. The search for other spellings comes first,
 * since adding the rows would hide the evidence. */
static bool restore(bs_row_check *check, bs_error *err)
{
    const bs_bytes *rows = bs_member_list_items(&check->held);
    const size_t count = check->held.count;
    const int64_t started_us = bs_clock_us();
    bool ok = count == 0 || search_spellings(check, err);

    for (size_t done = 0; ok && done < count; done += BS_HASH_BATCH) {
        const size_t taken = bs_min(count - done, BS_HASH_BATCH);

        ok = bs_wait_tick(&check->session->waiter, NULL, err)
             && (!check->restorer || restore_batch(check, rows + done, taken, err));
        check->absent += ok ? taken : 0;
    }
    bs_member_list_clear(&check->held);
    check->restoring_us += bs_clock_us() - started_us;
    return ok;
}

static bool is_full(const bs_member_list *held)
{
    return held->count >= MOST_HELD || held->bytes.size >= MOST_HELD_BYTES;
}

/* Shortens a full list of held rows. So many absent rows cannot be adds that are merely late, so
 * there is no wait for `grace` here. */
static bool make_room(bs_row_check *check, bs_error *err)
{
    if (check->copy)
        return restore(check, err);
    if (!bs_row_check_copy_filter(check, err))
        return false;
    return check->copy ? narrow(check, hold, err)
                       : narrow(check, hold_absent, err) && restore(check, err);
}

static bool take_rows(void *owner, const bs_bytes *rows, size_t count, bs_error *err)
{
    bs_row_check *check = owner;

    check->session->context.phase.done = check->rows += count;
    if (!check->restorer && check->searches >= MOST_SEARCHES)
        check->absent += count; /* assumed, since a preview can learn no more */
    else if (!hold(check, rows, count, err) || (is_full(&check->held) && !make_room(check, err)))
        return false;
    return bs_wait_tick(&check->session->waiter, NULL, err);
}

bs_member_sink bs_row_check_sink(bs_row_check *check)
{
    return (bs_member_sink){.take = take_rows, .context = check};
}

bool bs_row_check_finish(bs_row_check *check, bs_error *err)
{
    bs_session *session = check->session;

    if (!narrow(check, hold_absent, err))
        return false;
    /* Most applications add a moment after their commit, and such a row needs no restoring. */
    if (check->restorer && check->held.count > 0
        && !(bs_wait_sleep(&session->waiter, session->spec->capture.grace_ms, err)
             && narrow(check, hold_absent, err)))
        return false;
    if (!restore(check, err))
        return false;
    if (check->unfit.kind != BS_ERR_NONE)
        *err = check->unfit;
    return check->unfit.kind == BS_ERR_NONE;
}

void bs_row_check_free(bs_row_check *check)
{
    bs_member_list_free(&check->held);
    bs_image_free(check->copy);
    bs_shadow_free(check->restorer);
}
