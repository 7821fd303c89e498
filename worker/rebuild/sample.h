/* A random sample of a scan's members, of bounded size however many there are. The same members in
 * the same order give the same sample. */
#ifndef BS_REBUILD_SAMPLE_H
#define BS_REBUILD_SAMPLE_H

#include "runtime/member_list.h"

/* Starts as {0}. Its owner frees `kept`. */
typedef struct {
    bs_member_list kept;
    unsigned halvings; /* the sample holds one member in 2^halvings */
    uint64_t skip;     /* members to pass over before the next one is taken */
    uint64_t draws;    /* how many random numbers were drawn, which seeds the next */
} bs_sample;

/* Copies some of these members into the sample. Whenever the sample is full, a random half of it is
 * dropped. */
bool bs_sample_offer(bs_sample *sample, const bs_bytes *members, size_t count, bs_error *err);

/* Returns the sampled members in random order, so that the first few are a sample too. No more may
 * be offered after this. */
const bs_bytes *bs_sample_shuffle(bs_sample *sample);

#endif
