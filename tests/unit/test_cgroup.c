#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/cgroup.h"

#define ROOT(name) BS_TESTS_DIR "/unit/cgroups/" name

static void version_2_goes_by_the_least_limit_of_any_parent(void **state)
{
    (void)state;
    assert_int_equal(bs_cgroup_memory(ROOT("systemd")), 1 << 20);
}

static void a_container_sees_its_own_group_as_the_root(void **state)
{
    (void)state;
    assert_int_equal(bs_cgroup_memory(ROOT("container")), 2 << 20);
    assert_int_equal(bs_cgroup_memory(ROOT("version-1")), 3 << 20);
}

static void a_throttle_and_a_hidden_parents_limit_count_too(void **state)
{
    (void)state;
    assert_int_equal(bs_cgroup_memory(ROOT("high")), 4 << 20);
    assert_int_equal(bs_cgroup_memory(ROOT("hidden-parent")), 5 << 20);
}

static void with_no_group_the_machine_is_the_limit(void **state)
{
    (void)state;
    assert_in_range(bs_cgroup_memory(ROOT("none")), 64 << 20, UINT64_C(1) << 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_goes_by_the_least_limit_of_any_parent),
        cmocka_unit_test(a_container_sees_its_own_group_as_the_root),
        cmocka_unit_test(a_throttle_and_a_hidden_parents_limit_count_too),
        cmocka_unit_test(with_no_group_the_machine_is_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
