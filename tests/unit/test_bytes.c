/* Buffers and integer conversions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "base/decimal.h"

static void integers_parse_up_to_both_limits(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {
        {"0", 0},
        {"-1", -1},
        {"9223372036854775807", INT64_MAX},
        {"-9223372036854775808", INT64_MIN},
    };

    for (size_t i = 0; i < BS_COUNT(cases); i++) {
        int64_t value = 42;
        assert_true(bs_decimal_read(bs_text(cases[i].text), &value));
        assert_int_equal(value, cases[i].value);
    }
}

static void only_the_canonical_spelling_is_an_integer(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "",
        "-",
        "-0",
        "01",
        "+1",
        " 1",
        "1 ",
        "1.0",
        "1e3",
        "/",
        ":",
        "9223372036854775808",
        "-9223372036854775809",
        "18446744073709551617",
    };
    int64_t value;

    for (size_t i = 0; i < BS_COUNT(cases); i++)
        if (bs_decimal_read(bs_text(cases[i]), &value))
            fail_msg("accepted \"%s\"", cases[i]);
}

static void big_endian_puts_the_high_byte_first(void **state)
{
    (void)state;
    uint8_t bytes[4] = {0};

    bs_store_be(bytes, 3, 0xff010203);
    assert_memory_equal(bytes, "\1\2\3\0", 4);
    assert_int_equal(bs_load_be(bytes, 4), 0x01020300);
}

static void buffer_stays_terminated_as_it_grows(void **state)
{
    (void)state;
    bs_buffer buffer = {0};

    assert_string_equal(bs_buffer_text(&buffer), "");
    for (size_t i = 0; i < 1000; i++) {
        bs_buffer_append(&buffer, "x", 1);
        bs_buffer_printf(&buffer, "%03zu", i);
        assert_int_equal(strlen(buffer.data), 4 * (i + 1));
    }
    assert_string_equal(buffer.data + buffer.size - 8, "x998x999");
    bs_buffer_clear(&buffer);
    assert_string_equal(bs_buffer_text(&buffer), "");
    bs_buffer_free(&buffer);
}

static void buffer_remembers_a_failure_until_cleared(void **state)
{
    (void)state;
    bs_buffer buffer = {0};
    bs_error err;

    bs_buffer_append(&buffer, "kept", 4);
    bs_buffer_append(&buffer, "", SIZE_MAX);
    bs_buffer_append(&buffer, "dropped", 7);
    assert_false(bs_buffer_ok(&buffer, &err));
    assert_string_equal(buffer.data, "kept");
    bs_buffer_clear(&buffer);
    assert_true(bs_buffer_ok(&buffer, &err));
    bs_buffer_free(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_parse_up_to_both_limits),
        cmocka_unit_test(only_the_canonical_spelling_is_an_integer),
        cmocka_unit_test(big_endian_puts_the_high_byte_first),
        cmocka_unit_test(buffer_stays_terminated_as_it_grows),
        cmocka_unit_test(buffer_remembers_a_failure_until_cleared),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
