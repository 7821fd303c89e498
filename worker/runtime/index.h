/* A map from keys of any bytes to pointers. It copies the keys, and borrows the pointers. It is a
 * balanced tree, so no choice of keys can make it slow. */
#ifndef BS_RUNTIME_INDEX_H
#define BS_RUNTIME_INDEX_H

#include "base/bytes.h"

/* Starts as {0}. */
typedef struct {
    void *root;
} bs_index;

/* Replaces any value that the key had. */
bool bs_index_put(bs_index *index, bs_bytes key, const void *value, bs_error *err);
/* Returns NULL for an unknown key. */
const void *bs_index_get(const bs_index *index, bs_bytes key);
void bs_index_free(bs_index *index);

#endif
