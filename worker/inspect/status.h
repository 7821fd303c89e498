/* How a filter is doing, from Redis alone and at a cost that does not grow with its size. */
#ifndef BS_INSPECT_STATUS_H
#define BS_INSPECT_STATUS_H

#include "filter/due.h"

/* Worst first. A filter can be several at once. */
typedef enum {
    BS_TROUBLE_UNREADABLE,
    BS_TROUBLE_MISSING,
    BS_TROUBLE_FAILED,
    BS_TROUBLE_OVERDUE,
    BS_TROUBLE_COUNT,
} bs_trouble;

/* Times are milliseconds since the epoch. */
typedef struct {
    const bs_spec *spec;
    int64_t read_ms;
    bool troubles[BS_TROUBLE_COUNT];
    bs_error error; /* explains the worst trouble; if unreadable, nothing below is valid */

    bs_state state;
    uint64_t bytes;
    bs_due due;
    int64_t scheduled_ms; /* the first scheduled time since the last success began, or 0 */
    char holder[128];     /* of the lease, or empty */

    /* NAN where they cannot be known or mean nothing. */
    double capacity, target_error_rate;
    double fill, error_rate;
} bs_status;

/* Borrows spec. Tries Redis only briefly, unless the filter's `retry` says otherwise, and
 * gives up once `stop`, which may be NULL, is true. */
void bs_status_read(const bs_spec *spec, const atomic_bool *stop, bs_status *status);

/* "ok", or the worst trouble's name. */
const char *bs_status_health(const bs_status *status);

#endif
