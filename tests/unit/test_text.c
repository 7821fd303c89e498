#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "output/text.h"

static void assert_printable(const char *text, const char *expected)
{
    bs_buffer out = {0};

    bs_text_printable(&out, text);
    assert_string_equal(bs_buffer_text(&out), expected);
    bs_buffer_free(&out);
}

static void labels_round_into_the_next_unit(void **state)
{
    (void)state;
    assert_string_equal(bs_label_count(999).text, "999");
    assert_string_equal(bs_label_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(bs_label_bytes(999).text, "999 B");
    assert_string_equal(bs_label_bytes(999999).text, "1.0 MB");
    assert_string_equal(bs_label_seconds(0.0124).text, "12 ms");
    assert_string_equal(bs_label_seconds(0.9999).text, "1.0 s");
    assert_string_equal(bs_label_seconds(59.99).text, "1m00s");
    assert_string_equal(bs_label_percent(0.0095).text, "0.95%");
}

static void times_are_rfc_3339_in_utc(void **state)
{
    (void)state;
    assert_string_equal(bs_label_time(1700000000050).text, "2023-11-14T22:13:20Z");
    assert_string_equal(bs_label_instant(1700000000050).text, "2023-11-14T22:13:20.050Z");
}

static void readable_text_is_left_alone(void **state)
{
    (void)state;
    assert_printable("é 用户 🌸 \\ \"", "é 用户 🌸 \\ \"");
}

static void control_characters_cannot_break_a_line(void **state)
{
    (void)state;
    assert_printable("a\nb\r\t\x1b[0m\x7f", "a\\nb\\x0d\\t\\x1b[0m\\x7f");
    assert_printable("\xc2\x9b \xe2\x80\xa8", "\\xc2\\x9b \\xe2\\x80\\xa8");
}

static void malformed_utf8_is_shown_as_bytes(void **state)
{
    (void)state;
    assert_printable("\xff\x80", "\\xff\\x80");
    assert_printable("\xc0\xaf", "\\xc0\\xaf");                   /* overlong */
    assert_printable("\xed\xa0\x80", "\\xed\\xa0\\x80");          /* surrogate */
    assert_printable("\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"); /* past U+10FFFF */
    assert_printable("\xe7\x94", "\\xe7\\x94");                   /* cut short */
}

static void any_text_becomes_one_line_of_json(void **state)
{
    (void)state;
    bs_buffer out = {0};

    bs_text_json_line(&out, json_pack("{s:o}", "text", bs_text_json("\xff\n\x1b é")));
    assert_string_equal(out.data, "{\"text\":\"\\uFFFD\\n\\u001B \\u00E9\"}\n");
    bs_buffer_free(&out);
}

static void jansson_accepts_every_pair_of_bytes(void **state)
{
    (void)state;
    for (unsigned pair = 0; pair <= 0xffff; pair++) {
        const char text[] = {(char)(pair >> 8), (char)pair, '\x80', '\x80', '\0'};
        json_t *string = bs_text_json(text);

        assert_non_null(string);
        json_decref(string);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_round_into_the_next_unit),
        cmocka_unit_test(times_are_rfc_3339_in_utc),
        cmocka_unit_test(readable_text_is_left_alone),
        cmocka_unit_test(control_characters_cannot_break_a_line),
        cmocka_unit_test(malformed_utf8_is_shown_as_bytes),
        cmocka_unit_test(any_text_becomes_one_line_of_json),
        cmocka_unit_test(jansson_accepts_every_pair_of_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
