/* When a filter is to be rebuilt: a cron line, an @word or "every DURATION", in a time zone. */
#ifndef BS_REBUILD_SCHEDULE_H
#define BS_REBUILD_SCHEDULE_H

#include <stdint.h>

#include "base/error.h"

typedef struct bs_schedule bs_schedule;

/* `zone` is an IANA name, or NULL for UTC. Fails for a schedule that never fires. */
bs_schedule *bs_schedule_parse(const char *text, const char *zone, bs_error *err);
/* Accepts NULL. */
void bs_schedule_free(bs_schedule *schedule);

/* The first scheduled time later than `after`, both in seconds since the epoch. Thread-safe. */
int64_t bs_schedule_next(const bs_schedule *schedule, int64_t after);

#endif
