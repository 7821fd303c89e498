/* The control transaction, whose advisory lock makes the trigger log. Private to worker/capture. */
#ifndef BS_CAPTURE_TRIGGER_CONTROL_H
#define BS_CAPTURE_TRIGGER_CONTROL_H

#include "capture/method.h"
#include "capture/trigger/log.h"

/* Connects log->pg and takes the lock, once the writers that did not log have ended. */
bool bs_control_begin(const bs_capture *capture, bs_log_reader *log, bs_error *err);

/* Replaces the transaction with a new one, and leaves no gap in the logging. It borrows the
 * source's connection for that. */
bool bs_control_renew(const bs_capture *capture, bs_log_reader *log, bs_error *err);

/* Ends the logging, closes log->pg and empties the log, even if the run has been asked to stop. */
void bs_control_end(const bs_capture *capture, bs_log_reader *log);

#endif
