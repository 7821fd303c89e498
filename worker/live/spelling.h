/* Searches the live filter for absent rows under other spellings. Suppose that the application
 * lower-cases its members and the config does not. The rows with a capital are then absent, but are
 * found in lower case. A rebuild would drop the very members that the application asks for. */
#ifndef BS_LIVE_SPELLING_H
#define BS_LIVE_SPELLING_H

#include "live/stats.h"
#include "runtime/member_list.h"

/* Tries a sample of the absent rows in each spelling, and adds the result to `evidence`, which
 * holds only the likeliest one. Evidence is stored between rechecks, so a few rows in each can add
 * up to a proof. */
bool bs_spelling_search(bs_session *session, const bs_live_stats *live, bs_member_list *absent,
                        bs_misspelling *evidence, bs_error *err);

#endif
