/* After a rebuild, keeps its capture open and applies each change to the live filter. A counter for
 * each bit, in our own memory, tells when no member needs that bit any more. */
#ifndef BS_FOLLOW_FOLLOW_H
#define BS_FOLLOW_FOLLOW_H

#include "rebuild/rebuild.h"

/* Takes over a rebuild that was made `to_follow`, and closes it. Returns when a new rebuild is
 * called for, or the work is to stop. */
void bs_follow(bs_rebuild *rebuild);

#endif
