/* Decides when the daemon next polls a filter, and which of the filter's reports are worth logging.
 * The time is passed in, so tests need no clock. */
#ifndef BS_DAEMON_POLLING_H
#define BS_DAEMON_POLLING_H

#include "rebuild/attempt.h"

enum {
    /* The longest time between two polls. Another worker or a restart of Redis can change a filter
     * at any time, so even one with nothing due is polled. */
    BS_POLL_MS = 10 * 1000,
    BS_BUSY_POLL_MS = 2 * 1000,
    BS_FIRST_RETRY_MS = 2 * 1000,
    BS_LAST_RETRY_MS = 30 * 1000,
    /* An error that lasts is logged this often, so that a recent log always shows it. */
    BS_REMINDER_MS = 15 * 60 * 1000,
};

/* Starts as {0}. */
typedef struct {
    unsigned failures; /* in a row */
    bs_report shown;   /* the last report that was logged */
    int64_t shown_ms;
} bs_polling;

/* How long to wait for the next poll after this report. `wall_ms` is the time since the epoch. */
int64_t bs_polling_wait_ms(bs_polling *polling, const bs_report *report, int64_t wall_ms);

/* Whether the report says anything that the last logged one did not. If so, it is remembered as
 * logged. `now_ms` is monotonic. */
bool bs_polling_should_log(bs_polling *polling, const bs_report *report, int64_t now_ms);

#endif
