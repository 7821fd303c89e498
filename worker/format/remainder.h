/* Remainders of many numbers by one divisor, without a division for each. */
#ifndef BS_FORMAT_REMAINDER_H
#define BS_FORMAT_REMAINDER_H

#include <stddef.h>
#include <stdint.h>

/* values[i] = (values[i] & mask) % divisor */
void bs_remainders(uint64_t *values, size_t count, uint64_t mask, uint64_t divisor);

#endif
