/* Redis Cluster's mapping from keys to slots. */
#ifndef BS_REDIS_SLOT_H
#define BS_REDIS_SLOT_H

#include "base/bytes.h"

enum { BS_REDIS_SLOTS = 16384 };

/* The cluster slot of a key, hash tag respected. */
unsigned bs_redis_slot(bs_bytes key);
/* The part of a key that decides its slot: its hash tag, else all of it. */
bs_bytes bs_redis_hash_tag(bs_bytes key);

#endif
