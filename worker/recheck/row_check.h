/* Looks a stream of rows up in the live filter. For the rows that are absent, it first searches
 * whether the filter holds them in another spelling, and may then add them. */
#ifndef BS_RECHECK_ROW_CHECK_H
#define BS_RECHECK_ROW_CHECK_H

#include "budget/admission.h"
#include "live/stats.h"
#include "runtime/member_list.h"
#include "store/shadow.h"

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    bs_session *session;
    const bs_live_stats *live;
    bs_admission *admission; /* grants the memory for a copy of the filter; NULL: make none */
    bs_shadow *restorer;     /* adds the absent rows to the live filter; NULL: only count them */

    /* These are the results. The caller may start `misspelling` from earlier evidence. */
    uint64_t rows, absent;
    bs_misspelling misspelling; /* what the absent rows have shown */
    int64_t restoring_us; /* the time spent on searching for the absent rows and adding them */

    /* Only row_check.c uses the rest. */
    bs_member_list held; /* rows that may be absent, and have not been dealt with yet */
    bs_image *copy;      /* the live filter in our own memory, or NULL */
    unsigned searches;   /* how many lists of absent rows have come up for a search */
    bs_error unfit;      /* the error of a row that the format cannot hold, if there was one */
} bs_row_check;

/* Returns the sink to which a read of the source passes its rows. */
bs_member_sink bs_row_check_sink(bs_row_check *check);
/* Deals with the rows that are still held. Fails if the format could not hold some row, after it
 * has dealt with all the others. */
bool bs_row_check_finish(bs_row_check *check, bs_error *err);
void bs_row_check_free(bs_row_check *check);

/* Copies the live filter into `copy`. Succeeds without a copy if the storage has no bits, or the
 * worker has too little memory. */
bool bs_row_check_copy_filter(bs_row_check *check, bs_error *err);

#endif
