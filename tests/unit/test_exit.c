#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "output/exit.h"

static void usage_beats_failed_beats_refused_beats_busy(void **state)
{
    (void)state;
    const bs_exit order[] = {2, 1, 3, 4, 0};

    for (size_t i = 0; i < BS_COUNT(order); i++) {
        for (size_t j = i; j < BS_COUNT(order); j++) {
            assert_int_equal(bs_exit_worst(order[i], order[j]), order[i]);
            assert_int_equal(bs_exit_worst(order[j], order[i]), order[i]);
        }
    }
}

static void busy_counts_only_for_a_filter_that_was_asked_for(void **state)
{
    (void)state;
    const bs_report busy = {.outcome = BS_OUTCOME_BUSY, .error.kind = BS_ERR_BUSY};

    assert_int_equal(bs_exit_of_report(&busy, true), 4);
    assert_int_equal(bs_exit_of_report(&busy, false), 0);
}

static void waiting_out_a_failure_exits_as_the_failure_did(void **state)
{
    (void)state;
    bs_report report = {.outcome = BS_OUTCOME_NOT_DUE};

    assert_int_equal(bs_exit_of_report(&report, false), 0);
    report.error.kind = BS_ERR_FAILED;
    assert_int_equal(bs_exit_of_report(&report, false), 1);
    report.error.kind = BS_ERR_REFUSED;
    assert_int_equal(bs_exit_of_report(&report, false), 3);
}

static void dry_run_exits_as_the_rebuild_would(void **state)
{
    (void)state;
    bs_report report = {.outcome = BS_OUTCOME_DRY_RUN};

    assert_int_equal(bs_exit_of_report(&report, false), 0);
    report.refusals = 1U << BS_GUARD_EMPTY;
    assert_int_equal(bs_exit_of_report(&report, false), 3);
}

static void failure_is_usage_only_when_the_settings_are_wrong(void **state)
{
    (void)state;
    bs_report report = {.outcome = BS_OUTCOME_FAILED, .error.kind = BS_ERR_CONFIG};

    assert_int_equal(bs_exit_of_report(&report, false), 2);
    report.error.kind = BS_ERR_CANCELLED;
    assert_int_equal(bs_exit_of_report(&report, false), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usage_beats_failed_beats_refused_beats_busy),
        cmocka_unit_test(busy_counts_only_for_a_filter_that_was_asked_for),
        cmocka_unit_test(waiting_out_a_failure_exits_as_the_failure_did),
        cmocka_unit_test(dry_run_exits_as_the_rebuild_would),
        cmocka_unit_test(failure_is_usage_only_when_the_settings_are_wrong),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
