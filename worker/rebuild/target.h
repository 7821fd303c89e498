/* The new filter, wherever it is by now: an image in our own memory, a shadow in Redis, or the live
 * key. Members are added to it, and removed from it, in the same way throughout. */
#ifndef BS_REBUILD_TARGET_H
#define BS_REBUILD_TARGET_H

#include "capture/capture.h"
#include "format/counting_filter.h"
#include "rebuild/plan.h"
#include "rebuild/sample.h"
#include "store/shadow.h"

/* Only target.c writes to it. */
typedef struct {
    bs_session *session;
    bs_layout layout;
    bs_image *image;            /* NULL if the server builds it, or once only the counts matter */
    bs_counting_filter *counts; /* NULL unless members can be removed */
    bs_shadow *shadow;          /* NULL until it is in Redis */
    uint64_t rows, nulls;       /* scanned */
    uint64_t caught_up;         /* added by the capture */
    uint64_t bytes;
    bool sampling;    /* its bits cannot be compared with those of the live filter */
    bs_sample sample; /* of the scan, in that case; the comparison uses it up */
} bs_target;

/* An empty filter. Borrows the session, whose lease it needs to write to Redis. */
bs_target *bs_target_new(bs_session *session, const bs_plan *plan, bool with_removals,
                         bs_error *err);
/* Accepts NULL. */
void bs_target_free(bs_target *target);

/* Adds all that the source has. */
bool bs_target_fill(bs_target *target, bs_source *source, bs_error *err);
/* Takes a capture's members from then on. */
bs_capture_sink bs_target_sink(bs_target *target);
/* Makes the shadow, unless the server has built it. */
bool bs_target_upload(bs_target *target, bs_error *err);

#endif
