/* Decides whether a new filter should replace the live one, from what each holds that the other
 * lacks. These pure functions are the guards `empty`, `encoding` and `shrink`.
 *
 * A stale filter costs a query, and a false negative costs a user. So in any doubt a whole live
 * filter is left in place, and a lost one is replaced at once. */
#ifndef BS_FILTER_CONTENTS_H
#define BS_FILTER_CONTENTS_H

#include "filter/guard.h"
#include "source/source.h"

/* The loss of this many members or fewer is no sign of a mistake. */
enum { BS_FEW_MEMBERS = 10 };

/* How the new filter and the live one differ. The counts are estimates of distinct members, and
 * leave out those that were added during the scan. */
typedef struct {
    double members, live; /* in the new filter, and in the live one */
    double dropped;       /* in the live filter alone */
    double gained;        /* in the new filter alone */
    double bias;   /* the error of a count from the new filter's bits or counter: count - members */
    double chance; /* the share of non-members that the live filter finds */
    bool too_full; /* `chance` is so high that the live filter would find any rows at all */
    bool sampled;  /* only a part was compared, so a few absent rows may have gone unseen */
} bs_comparison;

/* All the evidence that these guards weigh. */
typedef struct {
    const bs_spec *spec;
    const bs_redis_view *view; /* from before the scan */
    bool restarted;            /* Redis has restarted or failed over since the last success */
    bs_type type;              /* of the new filter's members */
    bool reads_clock; /* the source uses the time, so a row can become a member with no add */
    uint64_t rows;    /* the members that the scan found */
    /* The two tables that have lost the most, if the source has several (bs_source_find_losses). */
    bs_table_loss emptied, shrunk;
    bs_comparison found;
    bool on_demand;      /* a person asked for this rebuild */
    bs_guard_set lifted; /* the guards that are switched off */
    /* Evidence of how the application spells its members, from the rechecks and from this rebuild.
     * bs_recheck_state explains both fields. */
    bs_misspelling misspelling;
    int64_t confirmed;
} bs_contents;

enum { BS_CONTENT_GUARDS = 4 };

/* Whether a live filter is so full that finding rows in it proves nothing. `chance` is the share of
 * non-members that it finds. `expected_misses` is how many of our tests would have failed if it
 * held none of the rows. */
bool bs_is_too_full_to_compare(double chance, double expected_misses);

/* Whether the last rebuild selected the same members as this one, and encoded them in the same
 * way. */
bool bs_contents_has_same_source(const bs_contents *contents);
/* Whether the live filter holds all that we last published, and all that has been added since. */
bool bs_contents_is_intact(const bs_contents *contents);
/* Whether applications now read nearly every member as absent, so that any filter is better. */
bool bs_contents_is_lost(const bs_contents *contents);
/* Whether the live filter seems to have been flushed, and then made anew by the application's adds.
 * A mistake in the config would show the same signs, so this justifies adding the rows but no
 * swap. */
bool bs_contents_may_be_lost(const bs_contents *contents);
/* Whether the counts leave it open how the application spells its members. The absent rows must
 * then be searched for in other spellings before the guard `encoding` is asked. */
bool bs_contents_needs_spelling_check(const bs_contents *contents);

/* Asks the guards, fills `refusals`, and returns how many have refused. */
size_t bs_contents_judge(const bs_contents *contents, bs_refusal refusals[BS_CONTENT_GUARDS]);
/* The part of the guard `encoding` that needs no scan. It uses only `misspelling`, `found.members`
 * and `found.too_full`. Returns false to refuse. */
bool bs_contents_check_encoding(const bs_contents *contents, bs_error *err);

/* Returns false, with a refusal by the guard `encoding`, if the evidence proves a misspelling. A
 * small set needs less evidence; pass INFINITY for `members` if its size is unknown. */
bool bs_misspelling_judge(const bs_misspelling *misspelling, double members, const bs_spec *spec,
                          bs_error *err);

#endif
