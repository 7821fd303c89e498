/* A map from names to pointers, both of which it borrows. It is a balanced tree, so no choice of
 * names in a config can make it slow. */
#ifndef BS_CONFIG_INDEX_H
#define BS_CONFIG_INDEX_H

#include "base/error.h"

/* Starts as {0}. */
typedef struct {
    void *root;
} bs_index;

/* Replaces any value that the name had. */
bool bs_index_put(bs_index *index, const char *name, const void *value, bs_error *err);
/* NULL for an unknown name. */
const void *bs_index_get(const bs_index *index, const char *name);
void bs_index_free(bs_index *index);

#endif
