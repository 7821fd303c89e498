/* What a filter's thread does: ask whether a rebuild is due, queue for it, and report. */
#ifndef BS_DAEMON_JOB_H
#define BS_DAEMON_JOB_H

#include "daemon/pool.h"

bs_exit bs_job_run_once(bs_job *job);
/* Outlives every failure, and returns only when the job is told to stop. */
bs_exit bs_job_run_forever(bs_job *job);

#endif
