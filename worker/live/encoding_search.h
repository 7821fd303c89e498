/* Tries a few source rows against the live filter, in each way that the format can spell them.
 * Redis does not record what bytes an application hashes. */
#ifndef BS_LIVE_ENCODING_SEARCH_H
#define BS_LIVE_ENCODING_SEARCH_H

#include "live/stats.h"
#include "runtime/member_list.h"

enum { BS_SEARCH_ROWS = 1000 };

/* Whether at least half of the rows were found, beyond those that chance explains. */
bool bs_is_a_match(size_t found, size_t rows, double chance);

/* Counts the rows that a filter holds, when it is read in some layout. */
typedef struct {
    bool (*look_up)(void *owner, const bs_layout *layout, const bs_bytes *rows, size_t count,
                    size_t *found, bs_error *err);
    void *owner;
} bs_finder;

typedef struct {
    size_t found;
    bs_layout layout;
} bs_finding;

/* Tries at most BS_SEARCH_ROWS rows in each variant of `from` that suits both them and the
 * settings, and replaces `best` with one that finds more. */
bool bs_encoding_search_vary(const bs_spec *spec, const bs_live *live, bs_encoding from,
                             bs_finder finder, bs_member_list *rows, bs_finding *best,
                             bs_error *err);

#endif
