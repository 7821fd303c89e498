/* The fastest way to ask a live filter about very many members: a copy in local memory where one
 * can be made, else pipelined lookups. Its "absent" may be out of date. */
#ifndef BS_INSPECT_BULK_LOOKUP_H
#define BS_INSPECT_BULK_LOOKUP_H

#include "format/image.h"
#include "inspect/lookup.h"

/* Set the first, which is borrowed, and zero the rest. */
typedef struct {
    bs_lookup *lookup;
    bs_layout layout;
    bs_image *copy; /* or NULL */
} bs_bulk_lookup;

/* Fails if there is no filter. */
bool bs_bulk_lookup_open(bs_bulk_lookup *bulk, bs_error *err);
void bs_bulk_lookup_close(bs_bulk_lookup *bulk);

/* Takes at most BS_HASH_BATCH members. */
bool bs_bulk_lookup_test(bs_bulk_lookup *bulk, const bs_bytes *members, size_t count, bool *found,
                         bs_error *err);

/* Asks for the same made-up non-members each time, and counts those found. Asks for none in an
 * exact format, where any id could be a member. */
bool bs_bulk_lookup_probe(bs_bulk_lookup *bulk, uint64_t *probes, uint64_t *found, bs_error *err);

#endif
