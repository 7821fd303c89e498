/* Contexts and keep-alives. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/wait.h"

static const atomic_bool STOPPED = true;

static void stopped_context_ends_any_sleep(void **state)
{
    (void)state;
    bs_context context = {.stop = &STOPPED, .phase.name = "scan"};
    bs_waiter waiter = {.context = &context};
    bs_error err;

    assert_true(bs_wait_sleep(NULL, 0, &err));
    assert_false(bs_wait_sleep(&waiter, 0, &err));
    assert_false(bs_wait_sleep(&waiter, INT32_MAX, &err));
    assert_int_equal(err.kind, BS_ERR_CANCELLED);
}

static void overtime_puts_the_deadline_off(void **state)
{
    (void)state;
    bs_context context = {.timeout_ms = 1, .started_ms = bs_clock_ms() - 10, .phase.name = "scan"};
    bs_error err;

    assert_false(bs_context_check(&context, &err));
    assert_int_equal(err.kind, BS_ERR_TIMEOUT);
    context.overtime_ms = INT32_MAX;
    assert_true(bs_context_check(&context, &err));
}

static void cleanup_outlives_a_stop_and_a_deadline(void **state)
{
    (void)state;
    bs_context context = {
        .stop = &STOPPED, .timeout_ms = 1, .started_ms = bs_clock_ms() - 10, .phase.name = "scan"};
    bs_error err;

    assert_false(bs_context_check(&context, &err));

    bs_context cleanup = bs_context_for_cleanup(&context, INT32_MAX);
    assert_true(bs_context_check(&cleanup, &err));
    assert_false(bs_context_check(&context, &err));
}

typedef struct {
    bs_waiter *waiter;
    int runs;
} heartbeat;

/* Like a real one, it waits for its own server. */
static bool beat(void *owner, bs_error *err)
{
    heartbeat *self = owner;

    return ++self->runs < 100 && bs_wait_tick(self->waiter, NULL, err);
}

static void keepalive_never_enters_a_connection_in_use(void **state)
{
    (void)state;
    static const char ITS_OWN[] = "postgres", ANOTHER[] = "replica";
    bs_waiter waiter = {.context = &(bs_context){.timeout_ms = 0}};
    heartbeat heart = {.waiter = &waiter};
    bs_keepalive keepalive = {.run = beat, .owner = &heart, .connection = ITS_OWN};
    bs_error err;

    bs_keepalive_add(&waiter, &keepalive);
    assert_true(bs_wait_tick(&waiter, ITS_OWN, &err));
    assert_int_equal(heart.runs, 0);
    assert_true(bs_wait_tick(&waiter, ANOTHER, &err));
    assert_int_equal(heart.runs, 1);

    bs_keepalive_remove(&waiter, &keepalive);
    assert_true(bs_wait_tick(&waiter, ANOTHER, &err));
    assert_int_equal(heart.runs, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stopped_context_ends_any_sleep),
        cmocka_unit_test(overtime_puts_the_deadline_off),
        cmocka_unit_test(cleanup_outlives_a_stop_and_a_deadline),
        cmocka_unit_test(keepalive_never_enters_a_connection_in_use),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
