/* The shape of the next filter, and the guards that judge it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "filter/guard.h"
#include "filter/sizing.h"
#include "format_support.h"
#include "store/witness.h"

static const bs_shape NONE = {0};
/* No formula gives these bits. */
static const bs_shape ODD = {
    .capacity = 500, .error_rate = 0.03, .shards = 1, .bits = 70001, .hashes = 9};

static bs_spec spec_of(const char *format, uint64_t capacity, double error_rate)
{
    return (bs_spec){.name = "a",
                     .format = format_named(format),
                     .capacity = capacity,
                     .error_rate = error_rate,
                     .headroom = 0.5};
}

static bs_layout plan(bs_spec spec, const bs_shape *live, uint64_t rows)
{
    bs_layout layout = {.format = spec.format};
    bs_error err;

    assert_true(bs_sizing_plan(&spec, live, rows, &layout, &err));
    return layout;
}

static void redisson_keeps_its_shape_unless_the_settings_name_another(void **state)
{
    (void)state;
    assert_int_equal(plan(spec_of("redisson", 0, 0), &ODD, 1000000).shape.bits, 70001);
    assert_int_equal(plan(spec_of("redisson", 500, 0.03), &ODD, 0).shape.hashes, 9);
    assert_int_equal(plan(spec_of("redisson", 55000000, 0), &ODD, 0).shape.bits, 401414246);
    assert_int_equal(plan(spec_of("redisson", 0, 0.01), &ODD, 1000000).shape.capacity, 500);
    assert_int_equal(plan(spec_of("redisson", 0, 0), &NONE, 2000).shape.capacity, 3000);
}

static void module_filter_keeps_its_room_and_its_error_rate(void **state)
{
    (void)state;
    const bs_shape live = {.capacity = 10000, .error_rate = 0.002};
    const bs_spec spec = spec_of("redisbloom", 0, 0);

    assert_int_equal(plan(spec, &live, 100).shape.capacity, 10000);
    assert_int_equal(plan(spec, &live, 8000).shape.capacity, 12000);
    assert_true(plan(spec, &live, 100).shape.error_rate == 0.002);
    assert_true(plan(spec, &NONE, 100).shape.error_rate == 0.01);
    assert_int_equal(plan(spec_of("redisbloom", 5000, 0), &live, 5000).shape.capacity, 5000);
    assert_int_equal(plan(spec_of("redisbloom", 5000, 0), &live, 6000).shape.capacity, 9000);
}

static uint64_t capacity_after(uint64_t last_capacity, uint64_t rows)
{
    const bs_spec spec = spec_of("native", 0, 0);
    bs_layout layout = plan(spec, &NONE, rows);
    bs_error err;

    assert_true(bs_sizing_reuse_capacity(&spec, &NONE, last_capacity, &layout, &err));
    return layout.shape.capacity;
}

static void native_filter_keeps_its_shape_while_most_of_its_headroom_lasts(void **state)
{
    (void)state;
    assert_int_equal(capacity_after(15000, 10500), 15000);
    assert_int_equal(capacity_after(15000, 9500), 15000);
    assert_int_equal(capacity_after(15000, 12000), 18000);
    assert_int_equal(capacity_after(15000, 8000), 12000);
}

static void rows_are_estimated_only_where_they_decide_the_shape(void **state)
{
    (void)state;
    const bs_spec bitmap = spec_of("bitmap", 0, 0);
    const bs_spec redisson = spec_of("redisson", 0, 0);
    const bs_shape small = plan(bitmap, &NONE, 0).shape;
    const bs_shape large = plan(bitmap, &NONE, 1000000).shape;

    assert_false(bs_sizing_needs_rows(&bitmap, &NONE));
    assert_true(bs_sizing_suits(&bitmap, &small, &large, 1000000));
    assert_false(bs_sizing_needs_rows(&redisson, &ODD));
    assert_true(bs_sizing_needs_rows(&redisson, &NONE));
}

static bool may_publish(bs_spec spec, bs_shape live, bs_shape planned)
{
    bs_error err;

    return bs_guard_resize(&spec, &(bs_live){.shape = live}, &planned, true, &err);
}

static void resize_is_refused_only_where_clients_keep_the_shape(void **state)
{
    (void)state;
    bs_shape more_bits = ODD, more_hashes = ODD;

    more_bits.bits++;
    more_hashes.hashes++;
    assert_true(may_publish(spec_of("redisson", 0, 0), ODD, ODD));
    assert_false(may_publish(spec_of("redisson", 0, 0), ODD, more_hashes));
    assert_false(may_publish(spec_of("redisson", 0, 0), ODD, more_bits));
    assert_true(may_publish(spec_of("native", 0, 0), ODD, more_bits));
}

static void shape_that_clients_keep_is_never_guessed(void **state)
{
    (void)state;
    assert_true(may_publish(spec_of("redisson", 500, 0.03), NONE, ODD));
    assert_false(may_publish(spec_of("redisson", 500, 0), NONE, ODD));
    assert_false(may_publish(spec_of("redisson", 0, 0.03), NONE, ODD));
    assert_true(may_publish(spec_of("redisbloom", 0, 0), NONE, ODD));
}

static void string_of_unknown_shape_must_end_where_its_bits_would(void **state)
{
    (void)state;
    const bs_shape shape = {.bits = 64000};

    assert_true(bs_string_fits(&shape, 8000, 30000));
    assert_false(bs_string_fits(&shape, 8001, 30000));
    assert_true(bs_string_fits(&shape, 4000, 7));
    assert_false(bs_string_fits(&shape, 4000, 70));
    assert_false(bs_string_fits(&shape, 7900, 30000));
}

static void witnesses_are_set_bits_from_all_over_the_string(void **state)
{
    (void)state;
    uint8_t string[6400] = {[0] = 0x41, [1] = 0xff, [6399] = 0x01};
    bs_published published;
    size_t spaces = 0;

    bs_witnesses_choose((bs_bytes){string, sizeof string}, &published);
    assert_string_equal(published.witnesses, "1 51199");

    memset(string, 0xff, sizeof string);
    bs_witnesses_choose((bs_bytes){string, sizeof string}, &published);
    for (const char *at = published.witnesses; *at; at++)
        spaces += *at == ' ';
    assert_int_equal(spaces, BS_WITNESSES - 1);
}

static void gozero_is_sized_by_its_bits_alone(void **state)
{
    bs_spec spec = spec_of("gozero", 0, 0);
    bs_error err;

    (void)state;
    spec.bits = 20019;
    assert_false(bs_sizing_needs_rows(&spec, &NONE));
    assert_false(bs_sizing_is_a_guess(&spec, &NONE));

    const bs_shape shape = plan(spec, &ODD, 1000000).shape;
    assert_true(shape.bits == 20019 && shape.hashes == 14 && shape.capacity == 1000);
    assert_true(shape.error_rate > 6.6e-5 && shape.error_rate < 6.8e-5);
    assert_false(bs_guard_resize(&spec, &(bs_live){.shape = ODD}, &shape, true, &err));
    assert_non_null(strstr(err.remedy, "`bits`"));

    spec.bits = 1;
    assert_int_equal(plan(spec, &NONE, 0).shape.capacity, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(redisson_keeps_its_shape_unless_the_settings_name_another),
        cmocka_unit_test(module_filter_keeps_its_room_and_its_error_rate),
        cmocka_unit_test(rows_are_estimated_only_where_they_decide_the_shape),
        cmocka_unit_test(resize_is_refused_only_where_clients_keep_the_shape),
        cmocka_unit_test(native_filter_keeps_its_shape_while_most_of_its_headroom_lasts),
        cmocka_unit_test(shape_that_clients_keep_is_never_guessed),
        cmocka_unit_test(string_of_unknown_shape_must_end_where_its_bits_would),
        cmocka_unit_test(gozero_is_sized_by_its_bits_alone),
        cmocka_unit_test(witnesses_are_set_bits_from_all_over_the_string),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
