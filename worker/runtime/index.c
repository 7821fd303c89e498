#include "runtime/index.h"

#include <search.h>
#include <stdlib.h>

/* In the tree, the bytes of the key follow the item. */
typedef struct {
    bs_bytes key;
    const void *value;
} item;

static int compare(const void *one, const void *other)
{
    const bs_bytes a = ((const item *)one)->key, b = ((const item *)other)->key;

    return a.size == b.size ? memcmp(a.data, b.data, a.size) : a.size < b.size ? -1 : 1;
}

bool bs_index_put(bs_index *index, bs_bytes key, const void *value, bs_error *err)
{
    item *entry = bs_alloc(1, sizeof *entry + key.size, err);

    if (!entry)
        return false;
    entry->key = (bs_bytes){memcpy(entry + 1, key.data, key.size), key.size};

    item *const *stored = tsearch(entry, &index->root, compare);
    if (stored)
        (*stored)->value = value;
    else
        bs_error_no_memory(err);
    if (!stored || *stored != entry)
        free(entry);
    return stored != NULL;
}

const void *bs_index_get(const bs_index *index, bs_bytes key)
{
    item *const *found = tfind(&(item){.key = key}, &index->root, compare);

    return found ? (*found)->value : NULL;
}

void bs_index_free(bs_index *index)
{
    tdestroy(index->root, free);
    index->root = NULL;
}
