#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "adopt/evidence.h"

/* A column of so many values, all of which a filter of 10,000 members holds. */
static bs_evidence column_of(double values)
{
    return (bs_evidence){
        .sampled = 1000, .found = 1000, .chance = 0.01, .members = 10000, .values = values};
}

static bs_confidence confidence(bs_evidence evidence)
{
    return bs_evidence_confidence(&evidence);
}

static bool beats(bs_evidence one, bs_evidence other)
{
    return bs_evidence_beats(&one, &other);
}

static void luck_is_no_match(void **state)
{
    (void)state;
    assert_true(bs_sample_is_held(32, 32, 0.5));
    assert_true(bs_sample_is_held(20, 32, 0.03));
    assert_false(bs_sample_is_held(2, 2, 0.03));
    assert_false(bs_sample_is_held(32, 32, 0.9));
    assert_false(bs_sample_is_held(32, 32, 1));
    assert_false(bs_sample_is_held(400, 1000, 0.01));
    assert_false(bs_sample_is_held(0, 0, 0.01));
}

static void a_column_must_account_for_the_filter(void **state)
{
    bs_evidence part = column_of(8000);

    (void)state;
    assert_int_equal(confidence(column_of(9900)), BS_SURE);
    assert_int_equal(confidence(column_of(9700)), BS_LIKELY);
    assert_int_equal(confidence(column_of(13000)), BS_UNCLEAR);
    assert_int_equal(confidence(part), BS_UNCLEAR);
    part.names_column = true;
    assert_int_equal(confidence(part), BS_UNCLEAR);
    part.names_table = true;
    assert_int_equal(confidence(part), BS_LIKELY);
    part.deleted = 1900;
    assert_int_equal(confidence(part), BS_SURE);
    part.ids_end_elsewhere = true;
    assert_int_equal(confidence(part), BS_UNCLEAR);
}

static void a_queue_is_no_source_however_many_rows_it_has_lost(void **state)
{
    bs_evidence queue = column_of(100);

    (void)state;
    queue.deleted = 1e6;
    queue.names_table = queue.table_given = true;
    assert_int_equal(confidence(queue), BS_UNCLEAR);
    queue.member_given = true;
    assert_int_equal(confidence(queue), BS_LIKELY);
}

static void a_name_decides_only_between_equals(void **state)
{
    bs_evidence named = column_of(10000);

    (void)state;
    assert_true(beats(named, column_of(9000)));
    assert_false(beats(named, column_of(9900)));
    named.names_table = true;
    assert_true(beats(named, column_of(10000)));
    assert_false(beats(column_of(10000), named));
    named.values = 9700;
    assert_false(beats(named, column_of(10000)));
}

static void a_backup_does_not_beat_its_table(void **state)
{
    const bs_evidence backup = column_of(10000);
    bs_evidence table = column_of(8000);

    (void)state;
    table.names_table = true;
    assert_false(beats(backup, table));
    assert_false(beats(table, backup));
    table.deleted = 2000;
    assert_true(beats(table, backup));
    table.names_table = false;
    assert_false(beats(backup, table));
}

static void a_key_mentions_a_name_in_any_style(void **state)
{
    (void)state;
    assert_true(bs_key_mentions(bs_text("bf:usernames"), "users"));
    assert_true(bs_key_mentions(bs_text("UserProfileBloom"), "user_profiles"));
    assert_false(bs_key_mentions(bs_text("bf:users"), "deleted_users"));
    assert_false(bs_key_mentions(bs_text("tokens"), "t"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(luck_is_no_match),
        cmocka_unit_test(a_column_must_account_for_the_filter),
        cmocka_unit_test(a_queue_is_no_source_however_many_rows_it_has_lost),
        cmocka_unit_test(a_name_decides_only_between_equals),
        cmocka_unit_test(a_backup_does_not_beat_its_table),
        cmocka_unit_test(a_key_mentions_a_name_in_any_style),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
