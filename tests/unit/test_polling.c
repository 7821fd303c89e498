#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "daemon/polling.h"

enum { NOW = 1000 * 1000 };

static const bs_report rebuilt = {.outcome = BS_OUTCOME_REBUILT};
static const bs_report busy = {.outcome = BS_OUTCOME_BUSY};
static const bs_report failed = {.outcome = BS_OUTCOME_FAILED, .error.cause = "no route"};
static const bs_report refused = {.outcome = BS_OUTCOME_REFUSED, .error.cause = "no rows"};

static int64_t wait_when_due_at(int64_t next_due_ms)
{
    bs_report report = {.outcome = BS_OUTCOME_NOT_DUE, .next_due_ms = next_due_ms};

    return bs_polling_wait_ms(&(bs_polling){0}, &report, NOW);
}

static void sleep_ends_for_the_recheck(void **state)
{
    (void)state;
    const bs_report report = {
        .outcome = BS_OUTCOME_NOT_DUE, .next_due_ms = NOW + 5000, .recheck_ms = NOW + 700};

    assert_int_equal(bs_polling_wait_ms(&(bs_polling){0}, &report, NOW), 700);
}

static void sleep_ends_when_due_or_at_the_next_poll(void **state)
{
    (void)state;
    assert_int_equal(wait_when_due_at(NOW + 1234), 1234);
    assert_int_equal(wait_when_due_at(NOW + 60 * 1000), BS_POLL_MS);
    assert_int_equal(wait_when_due_at(0), BS_POLL_MS);
}

static void a_clock_ahead_of_redis_does_not_spin(void **state)
{
    (void)state;
    assert_in_range(wait_when_due_at(NOW - 5000), 100, 1000);
}

static void only_a_success_is_followed_by_no_wait(void **state)
{
    (void)state;
    assert_int_equal(bs_polling_wait_ms(&(bs_polling){0}, &rebuilt, NOW), 0);
    assert_in_range(bs_polling_wait_ms(&(bs_polling){0}, &busy, NOW), 1000, 2000);
    assert_in_range(bs_polling_wait_ms(&(bs_polling){0}, &failed, NOW), 1000, 2000);
    assert_in_range(bs_polling_wait_ms(&(bs_polling){0}, &refused, NOW), 1000, 2000);
}

static void backoff_grows_to_a_limit_and_a_success_resets_it(void **state)
{
    (void)state;
    bs_polling polling = {0};

    for (int i = 0; i < 100; i++)
        bs_polling_wait_ms(&polling, &failed, NOW);
    assert_in_range(bs_polling_wait_ms(&polling, &failed, NOW), BS_LAST_RETRY_MS / 2,
                    BS_LAST_RETRY_MS);
    bs_polling_wait_ms(&polling, &rebuilt, NOW);
    assert_in_range(bs_polling_wait_ms(&polling, &failed, NOW), 1, BS_FIRST_RETRY_MS);
}

static void every_rebuild_is_logged(void **state)
{
    (void)state;
    bs_polling polling = {0};

    assert_true(bs_polling_should_log(&polling, &rebuilt, NOW));
    assert_true(bs_polling_should_log(&polling, &rebuilt, NOW));
}

static void waiting_is_told_once(void **state)
{
    (void)state;
    bs_report not_due = {.outcome = BS_OUTCOME_NOT_DUE};
    bs_polling polling = {0};

    assert_true(bs_polling_should_log(&polling, &busy, NOW));
    assert_false(bs_polling_should_log(&polling, &busy, NOW + BS_REMINDER_MS));
    assert_true(bs_polling_should_log(&polling, &not_due, NOW));
    assert_false(bs_polling_should_log(&polling, &not_due, NOW + BS_REMINDER_MS));
    not_due.next_due_ms = NOW;
    assert_true(bs_polling_should_log(&polling, &not_due, NOW));
}

static void an_error_is_repeated_only_as_a_reminder(void **state)
{
    (void)state;
    const bs_report other = {.outcome = BS_OUTCOME_FAILED, .error.cause = "no table"};
    bs_polling polling = {0};

    assert_true(bs_polling_should_log(&polling, &failed, NOW));
    assert_false(bs_polling_should_log(&polling, &failed, NOW + BS_REMINDER_MS - 1));
    assert_true(bs_polling_should_log(&polling, &failed, NOW + BS_REMINDER_MS));
    assert_true(bs_polling_should_log(&polling, &other, NOW + BS_REMINDER_MS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleep_ends_for_the_recheck),
        cmocka_unit_test(sleep_ends_when_due_or_at_the_next_poll),
        cmocka_unit_test(a_clock_ahead_of_redis_does_not_spin),
        cmocka_unit_test(only_a_success_is_followed_by_no_wait),
        cmocka_unit_test(backoff_grows_to_a_limit_and_a_success_resets_it),
        cmocka_unit_test(every_rebuild_is_logged),
        cmocka_unit_test(waiting_is_told_once),
        cmocka_unit_test(an_error_is_repeated_only_as_a_reminder),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
