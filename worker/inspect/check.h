/* The work of `check`: tries everything that a rebuild will need, and changes no filter. */
#ifndef BS_INSPECT_CHECK_H
#define BS_INSPECT_CHECK_H

#include "budget/budget.h"
#include "filter/spec.h"
#include "runtime/wait.h"

/* Receives each result. `subject` is static text such as "redis", "postgres" or "capture".
 * `problem` is NULL when the subject is in order. */
typedef void bs_check_finding(void *context, const char *subject, const bs_error *problem);

/* Checks one filter, and goes on after a problem as far as it can. Afterwards the claim's `need` is
 * what a rebuild would need. The claim still holds a follower's share, so that the followers of a
 * config add up as its filters are checked. */
void bs_check(const bs_spec *spec, bs_claim *claim, bs_observer observer, bs_check_finding *found,
              void *context);

#endif
