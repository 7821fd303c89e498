/* A random sample of a scan's members, of bounded size however many there are. The same members in
 * the same order give the same sample. */
#ifndef BS_REBUILD_SAMPLE_H
#define BS_REBUILD_SAMPLE_H

#include "runtime/member_list.h"

/* Starts as {0}. */
typedef struct {
    bs_member_list kept;
    unsigned halvings; /* one member in 2^halvings is kept */
    uint64_t skip;     /* members to pass over before the next */
    uint64_t draws;
} bs_sample;

bool bs_sample_offer(bs_sample *sample, const bs_bytes *members, size_t count, bs_error *err);

/* The kept members in random order, so that the first few are a sample too. Ends the offers. */
const bs_bytes *bs_sample_shuffle(bs_sample *sample);
void bs_sample_free(bs_sample *sample);

#endif
