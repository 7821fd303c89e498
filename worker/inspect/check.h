/* Tries what a rebuild will need, and changes no filter. */
#ifndef BS_INSPECT_CHECK_H
#define BS_INSPECT_CHECK_H

#include "budget/budget.h"
#include "filter/spec.h"
#include "runtime/wait.h"

/* `subject` is static text such as "redis", "postgres" or "capture". `problem` is NULL when the
 * subject is in order. */
typedef void bs_check_finding(void *context, const char *subject, const bs_error *problem);

/* Goes on after a problem as far as it can. Leaves in the claim what a rebuild needs, and keeps
 * what a follower would. */
void bs_check(const bs_spec *spec, bs_claim *claim, bs_observer observer, bs_check_finding *found,
              void *context);

#endif
