/* Keeps the daemon's port in step with its config. For the main thread. */
#ifndef BS_CLI_RUN_MONITOR_H
#define BS_CLI_RUN_MONITOR_H

#include "cli/run/http.h"

/* Starts as {0}. */
typedef struct {
    bs_sampler *sampler;
    bs_http *http; /* NULL while `listen` is not set */
    bs_buffer address;
} bs_monitor;

/* Borrows config, and lets go of the one before even if the port cannot be opened. */
bool bs_monitor_serve(bs_monitor *monitor, const bs_config *config, bs_error *err);
/* Leaves it as {0}. */
void bs_monitor_close(bs_monitor *monitor);

#endif
