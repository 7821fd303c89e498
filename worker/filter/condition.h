/* How a filter is doing, and what work that calls for. This one pure judgement feeds what is due,
 * `status`, the exit status of `run`, the metrics and the follower, so that they cannot disagree.
 */
#ifndef BS_FILTER_CONDITION_H
#define BS_FILTER_CONDITION_H

#include "filter/spec.h"

/* Worst first. A filter can be several at once. */
typedef enum {
    BS_TROUBLE_UNREADABLE,
    BS_TROUBLE_MISSING,
    BS_TROUBLE_FAILED,
    BS_TROUBLE_STALLED,
    BS_TROUBLE_UNCHECKED,
    BS_TROUBLE_OVERFULL,
    BS_TROUBLE_OVERDUE,
    BS_TROUBLE_COUNT,
} bs_trouble;

typedef enum { BS_WORK_NONE, BS_WORK_RECHECK, BS_WORK_REBUILD } bs_work;

/* All times here are milliseconds since the epoch. */
typedef struct {
    const bs_spec *spec;
    int64_t settings; /* its digest */
    const bs_redis_view *view;
    bool leased, followed; /* a worker rebuilds or follows the filter; it follows it */
    /* The live filter's error rate now, as the last rebuild left it, and as it is sized for. NAN
     * where that is unknown. */
    double error_rate, rebuilt_error_rate, target_error_rate;
    int64_t now_ms;
    bool to_follow; /* the asker would stay and follow it */
} bs_facts;

typedef struct {
    bs_work work;
    const char *reason;   /* static text: why a rebuild is due, or why not */
    int64_t due_ms;       /* if none is: when one will be, or 0 for never */
    int64_t recheck_ms;   /* when the next recheck is due, or 0 for never */
    bool recheck_is_due;  /* even if `work` is a rebuild, which would make it needless */
    int64_t scheduled_ms; /* the first scheduled time since the last success began, or 0 */
    bool waiting;         /* a rebuild is called for, and a back-off holds it */
    bool only_to_follow;  /* but for that, the live filter needs no rebuild */
    bool may_lack_members;        /* the live filter may lack members that we published */
    int64_t repeats;      /* for the state, if a rebuild begins now */

    bool troubles[BS_TROUBLE_COUNT];
    bs_error error; /* explains the worst of them */
} bs_condition;

bs_condition bs_condition_judge(const bs_facts *facts);

/* "ok", or the worst trouble's name. */
const char *bs_condition_health(const bs_condition *condition);

/* Fails, with a remedy, if a filter errs so much more than it should that it needs attention. */
bool bs_error_rate_is_tolerable(const bs_spec *spec, double rate, double target, bs_error *err);

/* Since when a filter with `follow` has had no change applied that it needed. */
int64_t bs_followed_ms(const bs_state *state);

/* When rows and filter were last compared, by a recheck, a rebuild or a follower; or 0. */
int64_t bs_last_recheck_ms(const bs_state *state);
/* The time from one recheck to the next. */
int64_t bs_recheck_interval_ms(const bs_spec *spec, const bs_state *state);

#endif
