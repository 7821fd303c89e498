/* How full a live filter is, at a cost that does not grow with its size. */
#ifndef BS_STORE_FILL_H
#define BS_STORE_FILL_H

#include "format/format.h"
#include "redis/redis.h"

/* The share of set bits: exact up to a megabyte, and beyond that from a megabyte of samples, which
 * gives a standard error below 0.0002. Not for a BF.* key, whose bits BITCOUNT cannot reach. */
bool bs_fill_sample(bs_redis *redis, const char *key, const bs_layout *layout, double *fill,
                    bs_error *err);

#endif
