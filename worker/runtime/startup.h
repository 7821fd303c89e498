/* The first seconds of `run`. In a pod, the proxy in front of a server starts beside the worker and
 * may listen a moment later, so a connection that is refused in those seconds is tried again. */
#ifndef BS_RUNTIME_STARTUP_H
#define BS_RUNTIME_STARTUP_H

#include <stdint.h>

enum { BS_STARTUP_MS = 5000 };

/* When those seconds end, by bs_clock_ms. `run` sets this before it starts a thread. For any other
 * command it stays 0. */
extern int64_t bs_startup_ends_ms;

#endif
