/* Numbers and durations as people type them. Schedules and the config share this syntax. */
#ifndef BS_SCHEDULE_QUANTITY_H
#define BS_SCHEDULE_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name; /* NULL ends a table */
    double size;
} bs_unit;

/* Reads an unsigned decimal such as 55_000_000, .5 or 1e-3, and any spaces after it. Returns the
 * rest of the text, or NULL if it does not start with a number. */
const char *bs_number_scan(const char *text, double *value);

/* Reads the whole of "250ms", "1.5 s" or "1h30m". Only 0 may go without a unit. Fails for a
 * fraction of a millisecond, and for more than a century. */
bool bs_duration_parse(const char *text, int64_t *ms);

#endif
