/* Applies each insert and delete to the live filter, through the capture that a rebuild has left
 * open. The worker counts in its own memory how many members set each bit, and clears a bit in
 * Redis once no member needs it. */
#ifndef BS_FOLLOW_FOLLOW_H
#define BS_FOLLOW_FOLLOW_H

#include "rebuild/rebuild.h"

/* Takes over a rebuild that has published its filter with `to_follow` set, and closes it at the
 * end. Returns when a new rebuild is due, when another worker asks for the lease, when following
 * fails, or when the worker is asked to stop. */
void bs_follow(bs_rebuild *rebuild);

#endif
