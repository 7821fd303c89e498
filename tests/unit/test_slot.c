/* Keys to cluster slots. The expected slots are CLUSTER KEYSLOT's. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "redis/redis.h"

static void slots_agree_with_redis(void **state)
{
    (void)state;
    static const struct {
        const char *key;
        unsigned slot;
    } cases[] = {
        {"", 0},         {"a", 15495},    {"123456789", 12739},
        {"{a}b", 15495}, {"x{a}", 15495}, {"a{}b", 13694},
        {"a}b", 7866},   {"用户", 5340},  {"bf:usernames:shard:12", 11409},
    };

    for (size_t i = 0; i < BS_COUNT(cases); i++)
        assert_int_equal(bs_redis_slot(bs_text(cases[i].key)), cases[i].slot);
}

static void tag_is_the_first_braces_unless_they_are_empty(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},         {"a", "a"},         {"{a}b", "a"},    {"x{a}{b}", "a"}, {"{{a}}", "{a"},
        {"a{}b", "a{}b"}, {"{}{a}", "{}{a}"}, {"a}b{", "a}b{"}, {"}{a}", "a"},
    };

    for (size_t i = 0; i < BS_COUNT(cases); i++)
        assert_true(bs_bytes_equal(bs_redis_hash_tag(bs_text(cases[i][0])), bs_text(cases[i][1])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_agree_with_redis),
        cmocka_unit_test(tag_is_the_first_braces_unless_they_are_empty),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
