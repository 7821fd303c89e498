/* A daemon that follows a filter keeps its lease for good, and gives it up only when asked. */
#ifndef BS_STORE_HANDOVER_H
#define BS_STORE_HANDOVER_H

#include "store/lease.h"

/* For the holder: says that it would give the lease up, and learns whether anyone wants it. */
bool bs_handover_offer(bs_lease *lease, bool *wanted, bs_error *err);

/* For a worker that found the filter at `key` busy. `coming` tells whether to wait for it. */
bool bs_handover_ask(bs_redis *redis, const char *key, bool *coming, bs_error *err);

#endif
