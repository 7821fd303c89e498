/* Keeps the daemon's port in step with its config. For the main thread. */
#ifndef BS_DAEMON_METRICS_PORT_H
#define BS_DAEMON_METRICS_PORT_H

#include "daemon/http.h"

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
