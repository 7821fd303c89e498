/* What wakes the main thread of a run: signals, and threads that end. Signals are waited for and
 * not handled, so they never interrupt a rebuild's system calls. */
#ifndef BS_DAEMON_SIGNALS_H
#define BS_DAEMON_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    BS_SIGNAL_NONE, /* time ran out, or bs_signals_wake was called */
    BS_SIGNAL_STOP,
    BS_SIGNAL_RELOAD,
} bs_signal;

/* The kernel ignores a signal to PID 1, such as a container's first process, unless it has a
 * handler. If this process is PID 1, this makes SIGTERM and SIGINT end it, with the status that a
 * shell would report. Every command calls it. */
void bs_signals_obey_as_pid_1(void);

/* Blocks the signals that bs_signals_wait takes. Call it on the main thread before starting others.
 * SIGHUP means reload to a daemon, and stop to any other command. */
void bs_signals_open(bool daemon);

bs_signal bs_signals_wait(int64_t timeout_ms);
/* Ends the main thread's present or next wait. Any thread may call it. */
void bs_signals_wake(void);

/* Ends the process after this long even if the main thread is stuck, as on a full log pipe. */
void bs_signals_exit_after(unsigned seconds, int status);

#endif
