/* What `init` says of each filter: its part of the config, and in words how sure it is. */
#ifndef BS_ADOPT_PROPOSAL_H
#define BS_ADOPT_PROPOSAL_H

#include "adopt/match.h"

/* Set the first, and zero the rest. */
typedef struct {
    const char *variable; /* that holds the first database's URL */
    bs_buffer filters;    /* the text under `filters:` */
    bool needs_install;
} bs_proposal;

/* Each adds one filter. */
bool bs_propose_adoption(bs_proposal *proposal, const bs_unknown_filter *filter,
                         const bs_match *match, const bs_catalog *catalog, bs_error *err);
/* From the catalog's `table` and `member`. */
void bs_propose_native(bs_proposal *proposal, const bs_catalog *catalog, bs_bytes key);

/* Logs what was tried for a filter without a clear match, and what came closest. */
void bs_explain_no_match(const bs_unknown_filter *filter, const bs_matches *matches,
                         const bs_catalog *catalog);

#endif
