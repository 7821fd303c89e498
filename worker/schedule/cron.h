/* A five-field cron line, as Vixie cron reads it. Knows the calendar, and nothing of time zones. */
#ifndef BS_SCHEDULE_CRON_H
#define BS_SCHEDULE_CRON_H

#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint64_t minutes, hours, days, months, weekdays; /* bit N for the value N; Sunday is 0 */
    /* Both day fields are restricted, so a date need match only one of them. */
    bool either_day;
    /* It names times of day, such as 02:30, as opposed to running around the clock. */
    bool fixed_time;
} bs_cron;

/* Takes five fields, an @word, or a line of Spring's or Quartz's that means the same as five
 * fields. Fails for a line that matches no date. */
bool bs_cron_parse(const char *text, bs_cron *cron, bs_error *err);

/* Returns the first time at or after `wall` that the line matches. Both are local times, in seconds
 * since the local clock showed 1970-01-01 00:00. */
int64_t bs_cron_next(const bs_cron *cron, int64_t wall);

#endif
