/* Decides from a set of facts how healthy a filter is, and what work is due on it. The scheduler,
 * `status`, the exit status of `run`, the metrics and the follower all use this one pure function,
 * so they cannot disagree. */
#ifndef BS_FILTER_CONDITION_H
#define BS_FILTER_CONDITION_H

#include "filter/spec.h"

/* What can be wrong with a filter, worst first. Several can apply at once. */
typedef enum {
    BS_TROUBLE_UNREADABLE, /* Redis could not be read */
    BS_TROUBLE_MISSING,    /* the live filter is absent, or may have lost members in Redis */
    BS_TROUBLE_FAILED,     /* a rebuild failed or never settled, or the spelling is wrong */
    BS_TROUBLE_STALLED,    /* the filter has `follow`, and no follower makes progress */
    BS_TROUBLE_UNCHECKED,  /* the rows have not been compared with the filter for too long */
    BS_TROUBLE_OVERFULL,   /* the error rate is far above its target */
    BS_TROUBLE_OVERDUE,    /* a scheduled rebuild has not happened */
    BS_TROUBLE_COUNT,
} bs_trouble;

typedef enum { BS_WORK_NONE, BS_WORK_RECHECK, BS_WORK_REBUILD } bs_work;

/* All times here are milliseconds since the epoch. */
typedef struct {
    const bs_spec *spec;
    int64_t settings; /* the bs_settings_digest of `spec` */
    const bs_redis_view *view;
    bool leased;   /* some worker is rebuilding or following the filter */
    bool followed; /* that worker is following it */
    /* The live filter's error rate now, as the last rebuild left it, and as it is sized for. NAN
     * where that is unknown. */
    double error_rate, rebuilt_error_rate, target_error_rate;
    int64_t now_ms;
    bool to_follow; /* the caller is a daemon that would follow the filter */
} bs_facts;

typedef struct {
    bs_work work;
    const char *reason;   /* static text: why a rebuild is due, or why not */
    int64_t due_ms;       /* if no rebuild is due now: when one will be, or 0 for never */
    int64_t recheck_ms;   /* when the next recheck is due, or 0 for never */
    bool recheck_is_due;  /* set even if `work` is a rebuild, which makes the recheck needless */
    int64_t scheduled_ms; /* the first scheduled time since the last success began, or 0 */
    bool waiting;         /* a rebuild is needed, but must wait for a back-off */
    /* The only reason to rebuild is that a follower must start from a fresh scan. */
    bool only_to_follow;
    bool may_lack_members; /* Redis may have lost members, or a swap never settled */
    int64_t repeats;       /* the `repeats` to store in the state if a rebuild begins now */

    bool troubles[BS_TROUBLE_COUNT];
    bs_error error; /* explains the worst trouble */
} bs_condition;

bs_condition bs_condition_judge(const bs_facts *facts);

/* "ok", or the worst trouble's name. */
const char *bs_condition_health(const bs_condition *condition);

/* Fails, with a remedy, if the error rate is so far above its target that someone should act. */
bool bs_error_rate_is_tolerable(const bs_spec *spec, double rate, double target, bs_error *err);

/* Returns when a follower last made progress, or else when the last rebuild finished. */
int64_t bs_followed_ms(const bs_state *state);

/* Returns when the rows were last compared with the filter, by a recheck, a rebuild or a follower.
 * Returns 0 if they never were. */
int64_t bs_last_recheck_ms(const bs_state *state);
/* The time from one recheck to the next. */
int64_t bs_recheck_interval_ms(const bs_spec *spec, const bs_state *state);

#endif
