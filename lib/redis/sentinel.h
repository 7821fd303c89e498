/* Asks the Sentinels where the primary is. */
#ifndef BS_REDIS_SENTINEL_H
#define BS_REDIS_SENTINEL_H

#include "redis/node.h"

/* Tries each in turn, from number *preferred, which it leaves at the one that answered. */
bool bs_sentinel_find(const bs_settings *settings, const bs_patience *patience, size_t *preferred,
                      bs_address *primary, bs_error *err);

#endif
