/* What a rebuild would say before its scan. */
#ifndef BS_INSPECT_PREFLIGHT_H
#define BS_INSPECT_PREFLIGHT_H

#include "filter/spec.h"
#include "runtime/wait.h"

/* Connects to both servers, plans the filter and asks the guards overwrite, resize, encoding and
 * memory, as far as `allow` does not lift them. Writes nothing. Fails with the first problem, which
 * is BS_ERR_REFUSED for a guard. Warnings go to the watch. */
bool bs_preflight(const bs_spec *spec, bs_waiter *waiter, bs_error *err);

#endif
