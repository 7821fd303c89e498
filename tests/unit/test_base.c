/* Errors and backoff. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"

static void prefix_keeps_kind_and_remedy(void **state)
{
    (void)state;
    bs_error err;

    bs_error_set(&err, BS_ERR_BUSY, "wait 100%s", "held by %s", "another");
    bs_error_prefix(&err, "filter %d", 7);
    assert_int_equal(err.kind, BS_ERR_BUSY);
    assert_string_equal(err.cause, "filter 7: held by another");
    assert_string_equal(err.remedy, "wait 100%s");
}

static void long_error_is_cut_between_characters(void **state)
{
    (void)state;
    bs_buffer text = {0};
    bs_error err;

    for (int i = 0; i < BS_ERROR_TEXT; i++)
        bs_buffer_printf(&text, "\xe7\x94\xa8");
    for (int lead = 0; lead < 3; lead++) {
        bs_error_set(&err, BS_ERR_FAILED, "", "%.*s%s", lead, "xx", text.data);
        assert_in_range(strlen(err.cause), BS_ERROR_TEXT - 3, BS_ERROR_TEXT - 1);
        assert_int_equal((strlen(err.cause) - (size_t)lead) % 3, 0);
    }
    bs_buffer_free(&text);
}

static void backoff_doubles_up_to_its_cap(void **state)
{
    (void)state;
    assert_int_equal(bs_doubled_ms(0, 100, 1000), 100);
    assert_int_equal(bs_doubled_ms(3, 100, 1000), 800);
    assert_int_equal(bs_doubled_ms(UINT64_MAX, 100, 1000), 1000);
    for (int i = 0; i < 100; i++) {
        assert_in_range(bs_backoff_ms(0, 100, 1000), 50, 100);
        assert_in_range(bs_backoff_ms(2, 100, 1000), 200, 400);
        assert_in_range(bs_backoff_ms(1000, 100, 1000), 500, 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prefix_keeps_kind_and_remedy),
        cmocka_unit_test(long_error_is_cut_between_characters),
        cmocka_unit_test(backoff_doubles_up_to_its_cap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
