#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "budget/budget.h"

enum { MB = 1 << 20, BASE = 32 * MB, NOW = 1000 * 1000, LATER = NOW + 10000 };

static bs_budget *budget;
static bs_claim a, b, c, elsewhere;

static int set_up(void **state)
{
    const bs_source_spec one = {.postgres = "host=one dbname=a"};
    bs_error err;

    (void)state;
    budget = bs_budget_new(BASE + 1000 * MB, NULL, &err);
    bs_budget_set_filters(budget, 0);
    return !(bs_claim_init(&a, budget, &one, &err) && bs_claim_init(&b, budget, &one, &err)
             && bs_claim_init(&c, budget, &(bs_source_spec){.postgres = "host=one dbname=c"}, &err)
             && bs_claim_init(&elsewhere, budget, &(bs_source_spec){.postgres = "host=two"}, &err));
}

static int tear_down(void **state)
{
    (void)state;
    bs_budget_free(budget);
    return 0;
}

/* As a rebuild does, on a server with so many connections free and 1,000 locks. */
static bool admit(bs_claim *claim, uint64_t free, bs_cost cost)
{
    if (!bs_claim_take(claim, NOW))
        return false;
    bs_claim_measure(claim, (bs_server_room){.connections = free, .locks = 1000}, 0, NOW);
    if (bs_claim_raise(claim, cost))
        return true;
    bs_claim_release(claim);
    return false;
}

static void one_rebuild_goes_first_to_measure_each_server(void **state)
{
    (void)state;
    assert_true(bs_claim_take(&a, NOW));
    assert_false(bs_claim_take(&c, NOW));
    assert_true(bs_claim_take(&elsewhere, NOW));

    bs_claim_measure(&a, (bs_server_room){.connections = 10}, 0, NOW);
    assert_true(bs_claim_take(&c, NOW));
}

static void each_resource_is_held_to_its_limit(void **state)
{
    static const bs_cost HALVES[] = {{{500 * MB, 1, 0}}, {{0, 10, 0}}, {{0, 1, 250}}};

    (void)state;
    for (size_t i = 0; i < BS_COUNT(HALVES); i++) {
        a.need = b.need = c.need = BS_FIRST_NEED;
        assert_true(admit(&a, 40, HALVES[i]));
        assert_true(admit(&b, 40, HALVES[i]));
        assert_false(admit(&c, 40, HALVES[i]));
        bs_claim_release(&a);
        assert_true(admit(&c, 40, HALVES[i]));
        bs_claim_release(&b);
        bs_claim_release(&c);
    }
}

static void a_rebuild_over_the_limit_runs_alone_and_lets_others_by(void **state)
{
    (void)state;
    assert_true(admit(&a, 40, (bs_cost){{MB, 3, 900}}));
    assert_false(admit(&b, 40, (bs_cost){{MB, 3, 100}}));
    assert_true(admit(&c, 40, (bs_cost){{MB, 3, 0}}));
}

static void one_repair_may_use_the_other_half(void **state)
{
    (void)state;
    assert_true(admit(&a, 6, (bs_cost){{MB, 3, 0}}));
    assert_false(admit(&b, 6, (bs_cost){{MB, 2, 0}}));
    b.repairs = c.repairs = true;
    assert_true(admit(&b, 6, (bs_cost){{MB, 2, 0}}));
    assert_false(admit(&c, 6, (bs_cost){{MB, 1, 0}}));
}

static void no_repair_may_use_more_memory_than_there_is(void **state)
{
    (void)state;
    b.repairs = true;
    assert_true(admit(&a, 40, (bs_cost){{600 * MB, 3, 0}}));
    assert_false(admit(&b, 40, (bs_cost){{600 * MB, 3, 0}}));
}

static void an_old_measure_lets_one_claim_by_to_be_judged_anew(void **state)
{
    (void)state;
    b.need = c.need = (bs_cost){{MB, 3, 0}};
    assert_true(admit(&a, 6, b.need));
    assert_false(bs_claim_take(&b, LATER - 1));
    assert_true(bs_claim_take(&b, LATER));
    assert_false(bs_claim_take(&c, LATER));

    bs_claim_measure(&b, (bs_server_room){.connections = 6}, 0, LATER);
    assert_false(bs_claim_raise(&b, b.need));
}

static void other_workers_share_the_half(void **state)
{
    (void)state;
    assert_true(bs_claim_take(&a, NOW));
    bs_claim_measure(&a, (bs_server_room){.connections = 40, .of_workers = 16}, 1, NOW);
    assert_int_equal(bs_claim_limits(&a).of[BS_CONNECTIONS], 5);
}

static void followers_leave_room_for_rebuilds(void **state)
{
    const bs_cost rebuild = {{MB, 4, 0}}, follower = {{MB, 2, 0}};
    bs_claim *const claims[] = {&a, &b, &c};

    (void)state;
    for (size_t i = 0; i < BS_COUNT(claims); i++) {
        assert_true(admit(claims[i], 16, rebuild));
        assert_int_equal(bs_claim_for_follower(claims[i], follower), i < 2);
        bs_claim_end_rebuild(claims[i]);
    }
    c.needs_follower = true;
    assert_false(bs_claim_take(&c, NOW));
    bs_claim_release(&a);
    assert_true(bs_claim_take(&c, NOW));
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(one_rebuild_goes_first_to_measure_each_server),
        CASE(each_resource_is_held_to_its_limit),
        CASE(a_rebuild_over_the_limit_runs_alone_and_lets_others_by),
        CASE(one_repair_may_use_the_other_half),
        CASE(no_repair_may_use_more_memory_than_there_is),
        CASE(an_old_measure_lets_one_claim_by_to_be_judged_anew),
        CASE(other_workers_share_the_half),
        CASE(followers_leave_room_for_rebuilds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
