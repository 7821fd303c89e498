#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/thread.h"

static void *measure_stack(void *bytes)
{
    pthread_attr_t attributes;

    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, bytes);
    pthread_attr_destroy(&attributes);
    return NULL;
}

static void a_small_default_stack_does_not_reach_our_threads(void **state)
{
    pthread_attr_t small;
    pthread_t thread;
    size_t bytes = 0;
    bs_error err;

    (void)state;
    pthread_attr_init(&small);
    assert_int_equal(pthread_attr_setstacksize(&small, 256 << 10), 0);
    assert_int_equal(pthread_setattr_default_np(&small), 0);
    pthread_attr_destroy(&small);

    assert_true(bs_thread_start(&thread, measure_stack, &bytes, &err));
    pthread_join(thread, NULL);
    assert_true(bytes >= 1 << 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_default_stack_does_not_reach_our_threads),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
