/* The new filter, wherever it is by now: an image in our own memory, a shadow in Redis, or the live
 * key. Members are added to it, and removed from it, in the same way throughout. */
#ifndef BS_REBUILD_TARGET_H
#define BS_REBUILD_TARGET_H

#include "capture/capture.h"
#include "format/counting_filter.h"
#include "rebuild/plan.h"
#include "rebuild/sample.h"
#include "store/shadow.h"

/* Other files may read these fields, but only target.c writes them. */
typedef struct {
    bs_session *session;
    bs_layout layout;
    bs_image *image; /* NULL if the server builds the filter, and after a follower's upload */
    bs_counting_filter *counts; /* a counter for each bit; NULL unless the filter is followed */
    bs_shadow *shadow;          /* NULL until the filter is in Redis */
    uint64_t rows, nulls;       /* the scan's rows with a member, and those with a NULL */
    uint64_t caught_up;         /* new members that the capture has added */
    uint64_t bytes;             /* the filter's size, known after the scan */
    bool sampling;    /* the bits cannot be compared with the live filter's, so rows will be */
    bs_sample sample; /* those rows; bs_compare frees them */
} bs_target;

/* Makes an empty filter. `with_removals` gives it the counters that a follower needs. Borrows the
 * session, whose lease it needs to write to Redis. */
bs_target *bs_target_new(bs_session *session, const bs_plan *plan, bool with_removals,
                         bs_error *err);
/* Accepts NULL. */
void bs_target_free(bs_target *target);

/* Scans the source, and adds every member. */
bool bs_target_fill(bs_target *target, bs_source *source, bs_error *err);
/* Returns the sink through which a capture adds and removes members. */
bs_capture_sink bs_target_sink(bs_target *target);
/* Uploads the image to a new shadow. Does nothing if the server has built the filter. */
bool bs_target_upload(bs_target *target, bs_error *err);

#endif
