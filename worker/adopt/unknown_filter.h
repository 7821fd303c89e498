/* A live filter that no config describes, and the search for the layout in which its application
 * reads it. */
#ifndef BS_ADOPT_UNKNOWN_FILTER_H
#define BS_ADOPT_UNKNOWN_FILTER_H

#include "adopt/sizes.h"
#include "format/image.h"
#include "live/encoding_search.h"

typedef struct {
    bs_spec spec;
    bs_session *session;
    bs_live_stats stats;
    double chance; /* the measured false-positive rate; set only if there is no copy */

    /* A filter with many possible layouts is copied, which costs Redis less than a lookup in each
     * of them. */
    bs_image *copy;
    uint64_t set; /* the number of set bits in the copy */
    bs_size sizes[BS_MOST_SIZES];
    size_t size_count;
    bool is_bare; /* it is a string with no header or config, so its sizes are guesses */
} bs_unknown_filter;

/* `spec` has the filter's server and key. Its format is NULL for a bare string. Call
 * bs_unknown_filter_close whatever this returns. */
bool bs_unknown_filter_open(bs_unknown_filter *unknown, const bs_spec *spec, bs_observer observer,
                            bs_error *err);
void bs_unknown_filter_close(bs_unknown_filter *unknown);

/* One layout that the filter may have, and how many members of a sample were found in it. */
typedef struct {
    bs_size size;
    bs_finding finding;
    /* The filter's false-positive rate and number of members, if this layout is right. */
    double chance, members;
} bs_layout_guess;

/* Tries these members, whose Java type is `type`, in every layout that the filter could have.
 * Replaces `best` if one of them finds more members. */
bool bs_unknown_filter_search(bs_unknown_filter *unknown, bs_member_list *members, bs_type type,
                              bs_layout_guess *best, bs_error *err);

#endif
