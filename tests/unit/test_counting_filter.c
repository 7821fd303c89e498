/* A follower's accounts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "format/counting_filter.h"
#include "format_support.h"

static bs_error err;

static int new_bitmap_ledger(void **state)
{
    bs_layout layout = {.format = format_named("bitmap")};

    *state = layout.format->plan(&layout, &err) ? bs_counting_filter_new(&layout, &err) : NULL;
    return *state == NULL;
}

static int free_ledger(void **state)
{
    bs_counting_filter_free(*state);
    return 0;
}

/* Returns how many of the adds had a bit to set. */
static size_t add(bs_counting_filter *filter, const char *member, int times)
{
    const bs_bytes bytes = bs_text(member);
    bs_hash hash;
    size_t fresh = 0;

    assert_true(format_named("bitmap")->hash(&(bs_encoding){0}, &bytes, 1, &hash, &err));
    while (times-- > 0) {
        bool known;

        bs_counting_filter_add(filter, &hash, 1, &known);
        fresh += !known;
    }
    return fresh;
}

static void take_out(bs_counting_filter *filter, const char *member, int times)
{
    const bs_bytes bytes = bs_text(member);

    while (times-- > 0)
        assert_true(bs_counting_filter_remove(filter, &bytes, 1, &err));
}

static size_t clearable_bits(bs_counting_filter *filter)
{
    const uint64_t *indexes;

    assert_true(bs_counting_filter_apply_removals(filter, &err));
    return bs_counting_filter_clearable(filter, SIZE_MAX, &indexes);
}

static void bit_is_vacant_only_when_its_last_member_has_gone(void **state)
{
    assert_int_equal(add(*state, "7", 14), 1);
    assert_int_equal(add(*state, "6", 1), 1);

    take_out(*state, "7", 13);
    assert_int_equal(clearable_bits(*state), 0);
    take_out(*state, "7", 1);
    assert_int_equal(clearable_bits(*state), 1);
    assert_int_equal(bs_counting_filter_members(*state), 1);
}

static void saturated_counter_never_falls_nor_spills_into_its_neighbour(void **state)
{
    add(*state, "6", 40);
    assert_int_equal(add(*state, "7", 1), 1);

    take_out(*state, "6", 40);
    assert_int_equal(clearable_bits(*state), 0);
}

static void member_that_comes_and_goes_within_a_drain_does_not_saturate(void **state)
{
    for (int i = 0; i < 40; i++) {
        add(*state, "7", 1);
        take_out(*state, "7", 1);
    }
    assert_true(clearable_bits(*state) > 0);
}

static void witnesses_are_chosen_anew_when_half_are_clearable(void **state)
{
    uint64_t indexes[32];
    size_t count = 0;

    assert_false(bs_counting_filter_renew_witnesses(*state, indexes, BS_COUNT(indexes), &count));
    add(*state, "7", 1);
    add(*state, "40000000", 1);
    assert_true(bs_counting_filter_renew_witnesses(*state, indexes, BS_COUNT(indexes), &count));
    assert_int_equal(count, 2);
    assert_false(bs_counting_filter_renew_witnesses(*state, indexes, BS_COUNT(indexes), &count));

    take_out(*state, "7", 1);
    assert_true(bs_counting_filter_renew_witnesses(*state, indexes, BS_COUNT(indexes), &count));
    assert_int_equal(count, 1);
    assert_int_equal(indexes[0], 40000000);
}

static void removal_may_come_before_the_add_that_it_undoes(void **state)
{
    take_out(*state, "7", 1);
    add(*state, "7", 1);

    assert_int_equal(clearable_bits(*state), 1);
}

static void bit_taken_again_is_struck_off_and_the_others_wait_until_cleared(void **state)
{
    static const char *const MEMBERS[] = {"1", "2", "3", "4"};
    const uint64_t *indexes;

    for (size_t i = 0; i < BS_COUNT(MEMBERS); i++) {
        add(*state, MEMBERS[i], 1);
        take_out(*state, MEMBERS[i], 1);
    }
    assert_int_equal(clearable_bits(*state), 4);
    assert_int_equal(add(*state, "3", 1), 1);

    assert_int_equal(bs_counting_filter_clearable(*state, 2, &indexes), 2);
    assert_int_equal(indexes[0] + indexes[1], 2 + 4);
    bs_counting_filter_cleared(*state, 2);
    assert_int_equal(bs_counting_filter_clearable(*state, 2, &indexes), 1);
    assert_int_equal(indexes[0], 1);
}

static void one_bit_of_each_member_is_cleared_before_the_rest(void **state)
{
    enum { MEMBERS = 50 };
    bs_layout layout = {.format = bs_formats[0], .shape = {.capacity = 100000, .error_rate = 0.01}};
    uint64_t positions[MEMBERS][BS_MAX_HASHES];
    const uint64_t *indexes;

    (void)state;
    assert_true(layout.format->plan(&layout, &err));
    bs_counting_filter *filter = bs_counting_filter_new(&layout, &err);
    for (size_t i = 0; i < MEMBERS; i++) {
        const bs_bytes member = {(const uint8_t *)&i, sizeof i};
        bs_hash hash;

        assert_true(layout.format->hash(&layout.encoding, &member, 1, &hash, &err));
        layout.format->locate(&layout, hash, positions[i]);
        bs_counting_filter_add(filter, &hash, 1, NULL);
        assert_true(bs_counting_filter_remove(filter, &member, 1, &err));
    }

    assert_int_equal(bs_counting_filter_clearable(filter, MEMBERS, &indexes), MEMBERS);
    for (size_t i = 0; i < MEMBERS; i++)
        assert_non_null(memmem(positions[i], layout.shape.hashes * sizeof *indexes, &indexes[i],
                               sizeof *indexes));
    bs_counting_filter_cleared(filter, MEMBERS);
    assert_int_equal(clearable_bits(filter), MEMBERS * (layout.shape.hashes - 1));
    bs_counting_filter_free(filter);
}

static void removal_of_a_stranger_is_an_error(void **state)
{
    take_out(*state, "7", 1);

    assert_false(bs_counting_filter_apply_removals(*state, &err));
    assert_non_null(strstr(err.cause, "never been counted"));
}

static void too_many_removals_call_for_a_rebuild(void **state)
{
    add(*state, "7", 15);
    take_out(*state, "7", BS_COUNTING_MOST_REMOVALS + 1);

    assert_false(bs_counting_filter_apply_removals(*state, &err));
    assert_non_null(strstr(err.cause, "too many"));
}

#define ON_A_BITMAP(test) cmocka_unit_test_setup_teardown(test, new_bitmap_ledger, free_ledger)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_BITMAP(bit_is_vacant_only_when_its_last_member_has_gone),
        ON_A_BITMAP(saturated_counter_never_falls_nor_spills_into_its_neighbour),
        ON_A_BITMAP(member_that_comes_and_goes_within_a_drain_does_not_saturate),
        ON_A_BITMAP(witnesses_are_chosen_anew_when_half_are_clearable),
        ON_A_BITMAP(removal_may_come_before_the_add_that_it_undoes),
        ON_A_BITMAP(bit_taken_again_is_struck_off_and_the_others_wait_until_cleared),
        cmocka_unit_test(one_bit_of_each_member_is_cleared_before_the_rest),
        ON_A_BITMAP(removal_of_a_stranger_is_an_error),
        ON_A_BITMAP(too_many_removals_call_for_a_rebuild),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
