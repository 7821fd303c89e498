/* A filter's condition and the figures behind it, from Redis alone and at a cost that does not grow
 * with its size. */
#ifndef BS_LIVE_ASSESSMENT_H
#define BS_LIVE_ASSESSMENT_H

#include "filter/condition.h"
#include "live/session.h"

typedef struct {
    bs_condition condition;
    bs_holder holder; /* unless that is this session */
    /* NAN where they cannot be known or mean nothing. */
    double capacity, target_error_rate;
    double fill, error_rate;
} bs_assessment;

/* Reads the session's view too. `to_follow`: the asker would stay and follow the filter. */
bool bs_assess(bs_session *session, bool to_follow, bs_assessment *assessment, bs_error *err);
/* For a follower, which has the lease, and has read a view of its own. */
bool bs_assess_followed(bs_session *session, const bs_redis_view *view, bs_assessment *assessment,
                        bs_error *err);

#endif
