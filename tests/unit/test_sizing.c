/* The shape of the next filter, and the guards that judge it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "filter/sizing.h"
#include "format_support.h"
#include "store/witness.h"

static const bs_shape NONE = {0};
/* No formula gives these bits. */
static const bs_shape ODD = {
    .capacity = 500, .error_rate = 0.03, .shards = 1, .bits = 70001, .hashes = 9};

static bs_spec spec_of(const char *format, uint64_t capacity, double error_rate)
{
    return (bs_spec){.format = format_named(format),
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
    assert_int_equal(plan(spec_of("redisbloom", 50, 0), &live, 100).shape.capacity, 50);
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

static void resize_is_refused_only_where_clients_keep_the_shape(void **state)
{
    (void)state;
    const bs_live live = {.state = BS_LIVE_MISSING, .shape = ODD};
    bs_layout layout = {.format = format_named("redisson"), .shape = ODD};
    bs_error err;

    assert_true(bs_guard_resize(&live, &layout, &err));
    layout.shape.hashes++;
    assert_false(bs_guard_resize(&live, &layout, &err));
    layout.shape.hashes--;
    layout.shape.bits++;
    assert_false(bs_guard_resize(&live, &layout, &err));
    assert_int_equal(err.kind, BS_ERR_REFUSED);
    layout.format = format_named("native");
    assert_true(bs_guard_resize(&live, &layout, &err));
}

static void string_of_unknown_shape_may_be_short_but_not_long(void **state)
{
    (void)state;
    const bs_layout layout = {.format = format_named("guava"), .shape = {.bits = 6400}};
    bs_error err;

    assert_true(bs_guard_resize(&(bs_live){.state = BS_LIVE_WHOLE, .bytes = 1}, &layout, &err));
    assert_true(bs_guard_resize(&(bs_live){.state = BS_LIVE_WHOLE, .bytes = 800}, &layout, &err));
    assert_false(bs_guard_resize(&(bs_live){.state = BS_LIVE_WHOLE, .bytes = 801}, &layout, &err));
}

static bool passes(size_t rows, size_t found, double chance)
{
    bs_error err;

    return bs_guard_encoding((bs_sample_result){rows, found, chance}, "", &err);
}

static void sample_must_beat_chance(void **state)
{
    (void)state;
    assert_true(passes(1000, 500, 0));
    assert_false(passes(1000, 499, 0));
    assert_true(passes(1, 1, 0.03));
    assert_false(passes(1, 0, 0.03));
    assert_false(passes(1000, 820, 0.8));
    assert_true(passes(1000, 950, 0.8));
    assert_false(passes(1000, 1000, 0.99));
    assert_false(passes(3, 3, 0.5));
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(redisson_keeps_its_shape_unless_the_settings_name_another),
        cmocka_unit_test(module_filter_keeps_its_room_and_its_error_rate),
        cmocka_unit_test(rows_are_estimated_only_where_they_decide_the_shape),
        cmocka_unit_test(resize_is_refused_only_where_clients_keep_the_shape),
        cmocka_unit_test(string_of_unknown_shape_may_be_short_but_not_long),
        cmocka_unit_test(sample_must_beat_chance),
        cmocka_unit_test(witnesses_are_set_bits_from_all_over_the_string),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
