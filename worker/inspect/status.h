/* How a filter is doing, for `status` and the metrics. */
#ifndef BS_INSPECT_STATUS_H
#define BS_INSPECT_STATUS_H

#include "rebuild/assessment.h"

typedef struct {
    const bs_spec *spec;
    int64_t read_ms; /* since the epoch */
    /* If it is unreadable, only the condition's troubles and error are valid. */
    bs_assessment found;
    bs_state state;
    uint64_t bytes;
} bs_status;

/* Borrows spec. Tries Redis only briefly, unless the filter's `retry` says otherwise, and
 * gives up once `stop`, which may be NULL, is true. */
void bs_status_read(const bs_spec *spec, const atomic_bool *stop, bs_status *status);

#endif
