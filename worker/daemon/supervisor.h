/* The main thread of `run` and of `status --listen`. It waits for signals, and for `run` it also
 * drives the scheduler. */
#ifndef BS_DAEMON_SUPERVISOR_H
#define BS_DAEMON_SUPERVISOR_H

#include "daemon/job.h"

/* Returns when the work is done or a signal stops it. Logs its own errors. */
bs_exit bs_supervisor_run(const bs_job_options *options, const bs_config *config);
/* Serves the metrics at the config's `listen` until a signal stops it, and starts no job. */
bs_exit bs_supervisor_serve(const bs_config *config);

#endif
