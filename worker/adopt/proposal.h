/* Writes what `init` says of each filter: its part of the config, and how sure the match is. */
#ifndef BS_ADOPT_PROPOSAL_H
#define BS_ADOPT_PROPOSAL_H

#include "adopt/match.h"

/* The caller sets `variable`, and starts the rest as 0. */
typedef struct {
    const char *variable; /* the environment variable with the first database's URL */
    bs_buffer filters;    /* the text under `filters:` */
    bool needs_install;
} bs_proposal;

/* Adds to the proposal an existing filter, with the source that matched it. */
bool bs_propose_adoption(bs_proposal *proposal, const bs_unknown_filter *filter,
                         const bs_match *match, const bs_catalog *catalog, bs_error *err);
/* Adds to the proposal a new native filter, of the `table` and `member` in the catalog's spec. */
void bs_propose_native(bs_proposal *proposal, const bs_catalog *catalog, bs_bytes key);

/* Logs what was tried for a filter without a clear match, and what came closest. */
void bs_explain_no_match(const bs_unknown_filter *filter, const bs_matches *matches,
                         const bs_catalog *catalog);

#endif
