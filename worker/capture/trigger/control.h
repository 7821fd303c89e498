/* Turns the trigger's logging on and off.
 *
 * The trigger calls its function only while someone holds an advisory lock, which is cheap to test.
 * The worker holds it in the control transaction, on a connection of its own, so the logging ends
 * with the worker. Since any role can take such a lock, the function also asks a sequence, the
 * switch, which only a worker can set.
 *
 * Once it has the lock, the control transaction runs nothing that takes a snapshot. CREATE INDEX
 * CONCURRENTLY, on any table, would wait for the end of a transaction that it has seen with one. */
#ifndef BS_CAPTURE_TRIGGER_CONTROL_H
#define BS_CAPTURE_TRIGGER_CONTROL_H

#include "capture/trigger/state.h"

/* Opens the control transaction, and turns the logging on. Every writer that begins after this call
 * logs its changes. A transaction that has already written may not, so the caller must wait for
 * those, which all hold the fence's lock. */
bool bs_control_begin(bs_capture *capture, bs_error *err);
/* Fails unless the control transaction has held its lock without a break up to now. */
bool bs_control_confirm(bs_capture *capture, bs_error *err);
/* Fails if a CREATE INDEX CONCURRENTLY turns out to be waiting for the control transaction. Call it
 * often, between reads of the log. */
bool bs_control_check_index_builds(bs_capture *capture, bs_error *err);
/* The switch holds a time at which the logging ends by itself. This moves that time on. Call it
 * often, between reads of the log. */
bool bs_control_renew(bs_capture *capture, bs_error *err);
/* Stops the logging, and empties the log as far as it can. */
void bs_control_end(bs_capture *capture);

#endif
