/* Redisson's RBloomFilter, from 3.6. */
#ifndef BS_FORMAT_REDISSON_H
#define BS_FORMAT_REDISSON_H

#include "format/format.h"

#define BS_REDISSON_MAX_BITS (BS_MAX_STRING_BITS - 2)

#endif
