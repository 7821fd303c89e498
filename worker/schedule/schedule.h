/* When a filter is to be rebuilt: a cron line, an @word or "every DURATION", in a time zone. */
#ifndef BS_SCHEDULE_SCHEDULE_H
#define BS_SCHEDULE_SCHEDULE_H

#include "schedule/cron.h"
#include "schedule/zone.h"

typedef struct {
    int64_t period; /* the seconds of an "every" schedule; 0 for a cron line */
    bs_cron cron;
    char zone[BS_ZONE_NAME_MAX + 1]; /* empty for UTC */
} bs_schedule;

/* `zone` is an IANA name, or NULL for the one that the text names, and else UTC. Fails for a
 * schedule that never fires. The first call must come before the process starts a thread: see
 * zone.h. */
bool bs_schedule_parse(const char *text, const char *zone, bs_schedule *schedule, bs_error *err);

/* The first scheduled time later than `after`, both in seconds since the epoch. Thread-safe.
 * An `after` beyond the year 9999 gives the start of the year 10000. */
int64_t bs_schedule_next(const bs_schedule *schedule, int64_t after);
/* The same in milliseconds. */
int64_t bs_schedule_next_ms(const bs_schedule *schedule, int64_t after_ms);

#endif
