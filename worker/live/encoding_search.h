/* Finds out how an application encodes its members, which Redis does not record. It looks a few
 * source rows up in the live filter, in each encoding that the format allows. */
#ifndef BS_LIVE_ENCODING_SEARCH_H
#define BS_LIVE_ENCODING_SEARCH_H

#include "live/stats.h"
#include "runtime/member_list.h"

enum { BS_SEARCH_ROWS = 1000 };

/* Whether at least half of the rows were found, beyond those that false positives explain. `chance`
 * is the share of non-members that the filter finds. */
bool bs_is_a_match(size_t found, size_t rows, double chance);

/* A callback that counts how many of the rows a filter holds, when it is read in the given
 * layout. */
typedef struct {
    bool (*look_up)(void *owner, const bs_layout *layout, const bs_bytes *rows, size_t count,
                    size_t *found, bs_error *err);
    void *owner;
} bs_finder;

/* A layout, and how many of the rows were found with it. */
typedef struct {
    size_t found;
    bs_layout layout;
} bs_finding;

/* Looks the rows up in each variant of the encoding `from` that suits both them and the settings.
 * Replaces `best` whenever a variant finds more. There may be at most BS_SEARCH_ROWS rows. */
bool bs_encoding_search_vary(const bs_spec *spec, const bs_live *live, bs_encoding from,
                             bs_finder finder, bs_member_list *rows, bs_finding *best,
                             bs_error *err);

#endif
