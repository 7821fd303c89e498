/* What wakes the main thread of a run: signals, and threads that end. Signals are waited for and
 * not handled, so they never interrupt a rebuild's system calls. */
#ifndef BS_DAEMON_SIGNALS_H
#define BS_DAEMON_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    BS_EVENT_NONE, /* time ran out, or bs_events_wake was called */
    BS_EVENT_STOP,
    BS_EVENT_RELOAD,
} bs_event;

/* Call on the main thread before starting others. SIGHUP means reload to a daemon, and otherwise
 * stop. */
void bs_events_open(bool daemon);

bs_event bs_events_wait(int64_t timeout_ms);
/* Ends the main thread's present or next wait. Any thread may call it. */
void bs_events_wake(void);

/* Ends the process after this long even if the main thread is stuck, as on a full log pipe. */
void bs_events_exit_after(unsigned seconds, int status);

#endif
