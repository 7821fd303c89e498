/* What the two ways to compute HighwayHash share. Private to them. */
#ifndef BS_FORMAT_HASH_HIGHWAY_PARTS_H
#define BS_FORMAT_HASH_HIGHWAY_PARTS_H

#include "format/hash/highway.h"

enum { LANES = 4, PACKET = 32, FINAL_ROUNDS = 6 };

typedef struct {
    uint64_t v0[LANES], v1[LANES], mul0[LANES], mul1[LANES];
} state;

static inline state initial_state(void)
{
    static const uint64_t key[LANES] = {0x9e3779b97f4a7c15, 0xf39cc0605cedc834, 0x1082276bf3a27251,
                                        0xf86c6a11d0c18e95};
    state s = {
        .mul0 = {0xdbe6d5d5fe4cce2f, 0xa4093822299f31d0, 0x13198a2e03707344, 0x243f6a8885a308d3},
        .mul1 = {0x3bd39e10cb0ef593, 0xc0acf169b5f18a8c, 0xbe5466cf34e90c6c, 0x452821e638d01377},
    };

    for (int i = 0; i < LANES; i++) {
        s.v0[i] = s.mul0[i] ^ key[i];
        s.v1[i] = s.mul1[i] ^ bs_rotate_left(key[i], 32);
    }
    return s;
}

/* Which of a pair of lanes' 16 bytes goes to each place. */
static const uint8_t ZIPPER[16] = {3, 12, 2, 5, 14, 1, 15, 0, 11, 4, 10, 13, 9, 6, 8, 7};

#endif
