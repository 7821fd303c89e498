/* The control transaction, whose advisory lock makes the trigger log. */
#ifndef BS_CAPTURE_TRIGGER_CONTROL_H
#define BS_CAPTURE_TRIGGER_CONTROL_H

#include "capture/trigger/state.h"

/* Connects the log's reader and takes the lock, once the writers that did not log have ended. The
 * capture's waiter then keeps the transaction alive. */
bool bs_control_begin(bs_capture *capture, bs_error *err);

/* Now and then, replaces the transaction with a new one, and leaves no gap in the logging. It
 * borrows the source's connection for that. */
bool bs_control_renew(bs_capture *capture, bs_error *err);

/* Ends the logging, disconnects and empties the log, even if the work has been asked to stop. */
void bs_control_end(bs_capture *capture);

#endif
