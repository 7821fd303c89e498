/* What lets a test freeze the worker or switch off a protection, with no hook in the product.
 *
 *     HOOK(bs_thing_check);
 *
 *     bool __wrap_bs_thing_check(bs_thing *thing, bs_error *err)
 *     {
 *         hook_stop_at("thing_check");
 *         return hook_is_off("thing_check") || __real_bs_thing_check(thing, err);
 *     }
 *
 * The linker redirects only the calls that cross from one file to another. */
#ifndef BS_TESTS_HOOKS_H
#define BS_TESTS_HOOKS_H

#include <stdbool.h>

/* Declares the original and its wrapper with the product's own type, so neither can drift. */
#define HOOK(function) __typeof__(function) __real_##function, __wrap_##function

/* Stops the whole process, until SIGCONT, if the test named `point` in Worker.start(stop_at=).
 * It first records the name, which Process.wait_stopped checks. */
void hook_stop_at(const char *point);
/* Whether the test named `protection` in Worker.start(without=). */
bool hook_is_off(const char *protection);

#endif
