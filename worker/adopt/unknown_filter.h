/* A live filter that no config describes, and the search for the way in which it is read. */
#ifndef BS_ADOPT_UNKNOWN_FILTER_H
#define BS_ADOPT_UNKNOWN_FILTER_H

#include "adopt/sizes.h"
#include "format/image.h"
#include "live/encoding_search.h"

typedef struct {
    bs_spec spec;
    bs_session *session;
    bs_live_stats stats;
    double chance; /* where there is no copy */

    /* A filter that can be read in many ways is copied, which costs Redis less than asking. */
    bs_image *copy;
    uint64_t set; /* its set bits */
    bs_size sizes[BS_MOST_SIZES];
    size_t size_count;
    bool is_bare; /* so its sizes are guesses */
} bs_unknown_filter;

/* `spec` has its server and key, and its format unless it is a bare string. Call
 * bs_unknown_filter_close whatever this returns. */
bool bs_unknown_filter_open(bs_unknown_filter *unknown, const bs_spec *spec, bs_observer observer,
                            bs_error *err);
void bs_unknown_filter_close(bs_unknown_filter *unknown);

/* One way to read it. */
typedef struct {
    bs_size size;
    bs_finding finding;
    double chance, members; /* if it is the right one */
} bs_reading;

/* Replaces `best` with a reading that finds more of these members, which have this type. */
bool bs_unknown_filter_search(bs_unknown_filter *unknown, bs_member_list *members, bs_type type,
                              bs_reading *best, bs_error *err);

#endif
