/* The fastest way to ask a live filter about very many members: a copy in local memory where one
 * can be made, else pipelined lookups. Its "absent" may be out of date. */
#ifndef BS_INSPECT_BULK_LOOKUP_H
#define BS_INSPECT_BULK_LOOKUP_H

#include "inspect/lookup.h"

enum { BS_MIRROR_BATCH = 1024 };

/* Set the first three, all borrowed, and zero the rest. */
typedef struct {
    const bs_spec *spec;
    bs_lookup *lookup;
    bs_waiter *waiter;
    bs_layout layout;
    bs_image *copy; /* or NULL */
} bs_mirror;

/* Fails if there is no filter. */
bool bs_mirror_open(bs_mirror *mirror, bs_error *err);
void bs_mirror_close(bs_mirror *mirror);

/* Takes at most BS_MIRROR_BATCH members. */
bool bs_mirror_test(bs_mirror *mirror, const bs_bytes *members, size_t count, bool *found,
                    bs_error *err);

/* Asks for the same made-up non-members each time, and counts those found. Asks for none in an
 * exact format, where any id could be a member. */
bool bs_mirror_probe(bs_mirror *mirror, uint64_t *probes, uint64_t *found, bs_error *err);

#endif
