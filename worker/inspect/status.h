/* How a filter is doing, for `status`, the metrics and the scheduler. */
#ifndef BS_INSPECT_STATUS_H
#define BS_INSPECT_STATUS_H

#include "live/assessment.h"
#include "store/batch.h"

typedef struct {
    const bs_spec *spec;
    int64_t read_ms; /* since the epoch */
    /* If it is unreadable, only the condition's troubles and error are valid. */
    bs_assessment found;
    bs_state state;
    uint64_t bytes;
} bs_status;

typedef struct {
    const bs_spec *spec;
    bs_transcript *transcript;       /* kept from one read to the next, to speed it up; or NULL */
    const bs_last_shape *last_shape; /* as in bs_store; or NULL */
    bool to_follow;                  /* the asker would stay and follow the filter */
} bs_status_query;

typedef struct {
    size_t count;
    bs_status_query (*query)(void *owner, size_t index);
    /* The status lasts only for the call, and borrows the query's spec. */
    void (*take)(void *owner, size_t index, const bs_status *status);
    void *owner;
    const atomic_bool *stop; /* once true, Redis is no longer waited for; may be NULL */
} bs_status_survey;

/* Reads the filters of each Redis together, in their order. Fails only if memory runs out. */
bool bs_status_read(const bs_status_survey *survey, bs_error *err);

#endif
