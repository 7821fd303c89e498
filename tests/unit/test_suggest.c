#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "output/suggest.h"

static const char *const words[] = {"check", "rebuild", "rebuild-all", "run", NULL};

static void a_slip_of_the_hand_finds_its_word(void **state)
{
    (void)state;
    assert_string_equal(bs_suggest("chekc", words), "check");
    assert_string_equal(bs_suggest("rn", words), "run");
    assert_string_equal(bs_suggest("REBUILD_ALL", words), "rebuild-all");
    assert_string_equal(bs_suggest("reb", words), "rebuild");
}

static void an_unrelated_word_gets_the_whole_list(void **state)
{
    char long_word[1000] = "";
    bs_error err = {0};

    (void)state;
    memset(long_word, 'r', sizeof long_word - 1);
    assert_null(bs_suggest(long_word, words));
    assert_null(bs_suggest("", words));
    bs_suggest_remedy(&err, "vacuum", words);
    assert_string_equal(err.remedy, "use one of: check, rebuild, rebuild-all, run");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slip_of_the_hand_finds_its_word),
        cmocka_unit_test(an_unrelated_word_gets_the_whole_list),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
