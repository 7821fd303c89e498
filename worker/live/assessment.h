/* Gathers the facts about a filter from Redis, and has filter/condition.h judge them. It needs no
 * PostgreSQL, and its cost does not grow with the filter's size. */
#ifndef BS_LIVE_ASSESSMENT_H
#define BS_LIVE_ASSESSMENT_H

#include "filter/condition.h"
#include "live/session.h"

typedef struct {
    bs_condition condition;
    bs_holder holder; /* who has the lease; empty if nobody has, or this session */
    /* Each of these is NAN if it cannot be known, or means nothing for the format. `fill` is the
     * share of bits that are set, and `error_rate` the rate that follows from it. */
    double capacity, target_error_rate;
    double fill, error_rate;
} bs_assessment;

/* Reads the session's view afresh, and assesses the filter. Pass `to_follow` if the caller is a
 * daemon that would follow it. */
bool bs_assess(bs_session *session, bool to_follow, bs_assessment *assessment, bs_error *err);
/* Assesses the filter for its follower, which holds the lease and passes a view that it has
 * read. */
bool bs_assess_followed(bs_session *session, const bs_redis_view *view, bs_assessment *assessment,
                        bs_error *err);

#endif
