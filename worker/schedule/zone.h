/* IANA time zones, by way of libc.
 *
 * libc knows one zone at a time, the one in $TZ, and changing the environment is unsafe once other
 * threads may call getenv. So TZ is pointed once at a buffer, which is then rewritten under a lock.
 * The process has no stable local time as a result: other code should use gmtime_r.
 *
 * A NULL zone is UTC, which needs no tzdata. Times are in seconds since the epoch. */
#ifndef BS_SCHEDULE_ZONE_H
#define BS_SCHEDULE_ZONE_H

#include <stdint.h>

#include "base/error.h"

enum { BS_ZONE_NAME_MAX = 63 };

/* Takes over TZ. The first call must come before the process starts a thread. */
void bs_zone_setup(void);
/* What TZ held before that, or NULL. */
const char *bs_zone_inherited(void);

bool bs_zone_is_utc(const char *zone);
/* libc silently treats an unknown name as UTC, so check a name before using it. */
bool bs_zone_check(const char *zone, bs_error *err);

/* Seconds east of UTC. */
int64_t bs_zone_offset(const char *zone, int64_t at);
/* Finds the first time in (from, to] whose offset is not that of `from`. Returns false if there is
 * none. */
bool bs_zone_next_change(const char *zone, int64_t from, int64_t to, int64_t *change);

#endif
