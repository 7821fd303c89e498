/* How a filter is doing, for `status`, the metrics and the scheduler. */
#ifndef BS_INSPECT_STATUS_H
#define BS_INSPECT_STATUS_H

#include "live/assessment.h"
#include "store/batch.h"

typedef struct {
    const bs_spec *spec;
    int64_t read_ms; /* since the epoch */
    /* If Redis could not be read, only the condition's troubles and error are valid. */
    bs_assessment found;
    bs_state state;
    /* The size of the live filter. */
    uint64_t bytes;
} bs_status;

typedef struct {
    const bs_spec *spec;
    /* If not NULL, this remembers the commands of the last read, so that the next needs only one
     * round trip. */
    bs_transcript *transcript;
    const bs_last_shape *last_shape; /* passed on to the filter's bs_store; may be NULL */
    bool to_follow;                  /* the caller is a daemon that would follow the filter */
} bs_status_query;

typedef struct {
    /* The number of filters. `query` describes the one at each index, and `take` receives its
     * status. */
    size_t count;
    bs_status_query (*query)(void *owner, size_t index);
    /* The status lasts only for the call, and borrows the query's spec. */
    void (*take)(void *owner, size_t index, const bs_status *status);
    void *owner;
    const atomic_bool *stop; /* once true, Redis is no longer waited for; may be NULL */
} bs_status_request;

/* Reads the status of every filter. Those on the same Redis share pipelines, and are read in the
 * order of their indexes. A Redis that cannot be read shows in the statuses, so this fails only if
 * memory runs out. */
bool bs_status_read(const bs_status_request *request, bs_error *err);

#endif
