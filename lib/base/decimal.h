/* Integers in decimal, as PostgreSQL and Redis print a bigint: an optional minus, then digits with
 * no leading zero. */
#ifndef BS_BASE_DECIMAL_H
#define BS_BASE_DECIMAL_H

#include "base/bytes.h"

enum { BS_DECIMAL_ROOM = 20 };

/* Writes the number at the end of `room`, and returns that part of it. */
bs_bytes bs_decimal_write(int64_t value, uint8_t room[BS_DECIMAL_ROOM]);
/* Returns false for any other spelling, and for a number that does not fit. */
bool bs_decimal_read(bs_bytes text, int64_t *value);

#endif
