/* BF.* in Redis 8 and RedisBloom: the first sub-filter of a scaling filter, as BF.RESERVE makes
 * it. An image's bytes are the bytes that BF.LOADCHUNK takes after the header. */
#ifndef BS_FORMAT_REDISBLOOM_H
#define BS_FORMAT_REDISBLOOM_H

#include "format/format.h"

enum { BS_REDISBLOOM_HEADER_BYTES = 73 };

/* Writes the first chunk, for a shape that this format planned. Once `items` has reached the
 * capacity, the server puts new members in a further sub-filter. */
void bs_redisbloom_header_write(const bs_shape *shape, uint64_t items, uint8_t *out);

#endif
