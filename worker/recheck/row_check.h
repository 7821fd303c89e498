/* Looks a stream of rows up in the live filter, and deals with those that are absent: it tries
 * them in other spellings, and may then add them. */
#ifndef BS_RECHECK_ROW_CHECK_H
#define BS_RECHECK_ROW_CHECK_H

#include "budget/admission.h"
#include "live/stats.h"
#include "runtime/member_list.h"
#include "store/shadow.h"

typedef struct {
    bs_session *session;
    const bs_live_stats *live;
    bs_admission *admission; /* pays for a copy of the filter; with NULL, none is made */
    bs_shadow *restorer;     /* adds the absent rows to the live filter; or NULL */

    uint64_t rows, absent;
    bs_misspelling misspelling; /* starts as the evidence so far */
    int64_t restoring_us;       /* the time that the absent rows took */

    /* Only row_check.c uses the rest. */
    bs_member_list held; /* rows that Redis has not been asked about */
    bs_image *copy;
    unsigned searches;
    bs_error unfit; /* of a row that the format cannot hold */
} bs_row_check;

bs_member_sink bs_row_check_sink(bs_row_check *check);
/* Deals with the rows that are still held. Fails if the format could not hold some row, after it
 * has dealt with all the others. */
bool bs_row_check_finish(bs_row_check *check, bs_error *err);
void bs_row_check_free(bs_row_check *check);

/* Sets `copy`, unless the storage has no bits, or the worker too little memory. */
bool bs_row_check_copy_filter(bs_row_check *check, bs_error *err);

#endif
