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

/* Every writer that begins after this call logs. Those that hold the fence's lock by then may not.
 */
bool bs_control_begin(bs_capture *capture, bs_error *err);
/* Fails unless the lock has been held up to now. */
bool bs_control_confirm(bs_capture *capture, bs_error *err);
/* Fails if an index build turns out to wait for it after all. Call it often, between reads. */
bool bs_control_check_index_builds(bs_capture *capture, bs_error *err);
/* Sets the switch again, long before its time runs out. Call it often, between reads. */
bool bs_control_renew(bs_capture *capture, bs_error *err);
/* Stops the logging, and empties the log as far as it can. */
void bs_control_end(bs_capture *capture);

#endif
