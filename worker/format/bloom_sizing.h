/* The textbook sizing that Redisson and Guava share, rounded as their Java code rounds it. */
#ifndef BS_FORMAT_BLOOM_SIZING_H
#define BS_FORMAT_BLOOM_SIZING_H

#include "format/format.h"

/* Returns the bits that a filter needs. The result may be 0, and is at most 2^63. */
uint64_t bs_bloom_bits(uint64_t capacity, double error_rate);
uint32_t bs_bloom_hashes(uint64_t capacity, uint64_t bits);

/* Fails unless the layout's planned shape has 1 to most_bits bits, and few enough hashes. For one
 * that is too large, the error gives the largest capacity that fits. */
bool bs_bloom_check(const bs_layout *layout, uint64_t most_bits, bs_error *err);

#endif
