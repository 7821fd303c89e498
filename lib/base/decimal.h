/* Integers in decimal, as PostgreSQL and Redis print a bigint: an optional minus, then digits with
 * no leading zero. */
#ifndef BS_BASE_DECIMAL_H
#define BS_BASE_DECIMAL_H

#include "base/bytes.h"

enum { BS_DECIMAL_ROOM = 24 };

/* The texts point into `room`, which has BS_DECIMAL_ROOM bytes for each. */
void bs_decimal_write(const int64_t *values, size_t count, uint8_t *room, bs_bytes *texts);
/* Accepts no other spelling. */
bool bs_decimal_read(bs_bytes text, int64_t *value);

#endif
