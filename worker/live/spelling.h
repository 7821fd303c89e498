/* Looks for absent rows in the live filter under other spellings. If the application lower-cases
 * its members and the config does not, the rows with a capital are absent, and are found there in
 * lower case. A rebuild would then drop the members that the application asks for. */
#ifndef BS_LIVE_SPELLING_H
#define BS_LIVE_SPELLING_H

#include "live/stats.h"
#include "runtime/member_list.h"

/* Adds what a sample of these rows shows to `evidence`, which keeps only the likeliest spelling. A
 * few rows in each recheck so add up to a proof. */
bool bs_spelling_search(bs_session *session, const bs_live_stats *live, bs_member_list *absent,
                        bs_misspelling *evidence, bs_error *err);

#endif
