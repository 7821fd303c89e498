/* The work of `explain`: shows each step of looking one member up in a live filter. */
#ifndef BS_INSPECT_EXPLAIN_H
#define BS_INSPECT_EXPLAIN_H

#include "inspect/lookup.h"

typedef struct {
    bs_layout layout;
    bs_buffer hashed; /* the member after the format's encoding */
    bs_buffer key;    /* the Redis key of the member's shard */
    /* There are no bits to show for BF.*, where the server chooses them, or during a resize. */
    uint32_t bit_count;
    struct {
        uint64_t offset; /* as GETBIT takes it */
        bool set;
    } bits[BS_MAX_HASHES];
    bloomswap_answer answer;
} bs_explanation;

/* Call bs_explanation_free whatever this returns. */
bool bs_explain(const bs_spec *spec, bs_bytes member, bs_explanation *explanation, bs_error *err);
void bs_explanation_free(bs_explanation *explanation);

#endif
