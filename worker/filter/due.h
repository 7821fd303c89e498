/* Whether a filter should be rebuilt now, as a pure function. */
#ifndef BS_FILTER_DUE_H
#define BS_FILTER_DUE_H

#include "filter/digest.h"

typedef struct {
    const bs_schedule *schedule; /* or NULL */
    const bs_state *state;
    const bs_live *live;
    int64_t settings; /* as bs_state has them, but of now */
    int64_t servers;
    int64_t now_ms;
    bool to_follow; /* the asker would stay and follow it */
} bs_due_facts;

typedef struct {
    bool now;
    const char *reason; /* static text: why, or why not */
    int64_t at_ms;      /* if not now: when, or 0 for never */
} bs_due;

bs_due bs_due_decide(const bs_due_facts *facts);

#endif
