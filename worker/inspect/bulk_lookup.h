/* Asks a live filter about very many members. It copies the filter into local memory if it can, and
 * otherwise sends pipelined lookups. A member that was added after the copy reads as absent. */
#ifndef BS_INSPECT_BULK_LOOKUP_H
#define BS_INSPECT_BULK_LOOKUP_H

#include "format/image.h"
#include "inspect/lookup.h"

typedef struct {
    /* The caller sets this field, which is borrowed, and starts the others as 0. */
    bs_session *session;
    bs_layout layout;
    /* NULL if Redis is asked about each member. */
    bs_image *copy;
} bs_bulk_lookup;

/* Fails if there is no filter. */
bool bs_bulk_lookup_open(bs_bulk_lookup *bulk, bs_error *err);
void bs_bulk_lookup_close(bs_bulk_lookup *bulk);

/* Sets found[i] to whether the filter holds members[i]. Takes at most BS_HASH_BATCH members. */
bool bs_bulk_lookup_test(bs_bulk_lookup *bulk, const bs_bytes *members, size_t count, bool *found,
                         bs_error *err);

/* Measures the false-positive rate: looks up a fixed sequence of made-up non-members, and counts
 * them in `probes` and the hits in `found`. In an exact format any id could be a member, so it
 * looks up none. */
bool bs_bulk_lookup_probe(bs_bulk_lookup *bulk, uint64_t *probes, uint64_t *found, bs_error *err);

#endif
