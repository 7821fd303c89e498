/* Resolves a Redis host's name on a thread, so that the timeout and a request to stop apply. */
#ifndef BS_REDIS_SERVER_RESOLVER_H
#define BS_REDIS_SERVER_RESOLVER_H

#include "redis/config.h"

bs_resolver bs_resolve_in_time;

#endif
