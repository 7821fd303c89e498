/* Whether a new filter should replace the live one, by what each holds that the other lacks. This
 * one pure judgement stands behind the guards `empty`, `encoding` and `shrink`.
 *
 * A stale filter costs a query, and a false negative costs a user. So a whole live filter is kept
 * in any doubt, and a lost one is replaced at once. */
#ifndef BS_FILTER_CONTENTS_H
#define BS_FILTER_CONTENTS_H

#include "filter/guard.h"
#include "source/source.h"

/* So few members prove nothing, and their loss is no sign of a mistake. */
enum { BS_FEW_MEMBERS = 10 };

/* Estimates, in distinct members. Those added during the scan are in none of them. */
typedef struct {
    double members, live; /* in the new filter, and in the live one */
    double dropped;       /* in the live filter alone */
    double gained;        /* in the new filter alone */
    double bias;          /* by how many the new filter's fill or counter overstates `members` */
    double chance;        /* the share of non-members that the live filter finds */
    bool too_full;           /* that is so many that it would find any rows at all */
    bool sampled;         /* so a few absent rows may have gone unseen */
} bs_comparison;

typedef struct {
    const bs_spec *spec;
    const bs_redis_view *view; /* from before the scan */
    bool restarted;            /* Redis has, between the last success and the end of the scan */
    bs_type type;              /* of the new filter's members */
    bool reads_clock;          /* the source does, so its rows can become members with no add */
    uint64_t rows;
    bs_table_loss emptied, shrunk; /* among several tables, since the last success */
    bs_comparison found;
    bool on_demand; /* a person asked for this rebuild */
    bs_guard_set lifted;
    /* As the rechecks have them, together with any look at the rows that came since. */
    bs_misspelling misspelling;
    int64_t confirmed;
} bs_contents;

enum { BS_CONTENT_GUARDS = 4 };

/* `expected_misses` is how many of the tests made of a live filter should fail if the rows were not in it.
 */
bool bs_is_too_full_to_compare(double chance, double expected_misses);

/* Whether the live filter was last built from these members, spelt in this way. */
bool bs_contents_has_same_source(const bs_contents *contents);
/* Whether the live filter holds all that we last published, and all that has been added since. */
bool bs_contents_is_intact(const bs_contents *contents);
/* Whether applications now read nearly every member as absent, so that any filter is better. */
bool bs_contents_is_lost(const bs_contents *contents);
/* Whether the live filter looks like one that was flushed, and then made anew by the application's
 * adds. That may also be a mistake in the config, so it is a reason only to add the rows. */
bool bs_contents_may_be_lost(const bs_contents *contents);
/* Whether the absent rows themselves must be looked at before `encoding` is asked. */
bool bs_contents_needs_spelling_check(const bs_contents *contents);

/* Returns the number of refusals. */
size_t bs_contents_judge(const bs_contents *contents, bs_refusal refusals[BS_CONTENT_GUARDS]);
/* The part of that which `misspelling`, `found.members` and `found.too_full` decide, and which so
 * needs no scan. False refuses. */
bool bs_contents_check_encoding(const bs_contents *contents, bs_error *err);

/* Refuses, as `encoding`, if the evidence is enough for a set of this many members. */
bool bs_misspelling_judge(const bs_misspelling *misspelling, double members, const bs_spec *spec,
                          bs_error *err);

#endif
