#include "config/index.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    const void *value;
} item;

static int compare(const void *a, const void *b)
{
    return strcmp(((const item *)a)->name, ((const item *)b)->name);
}

static item *find(const bs_index *index, const char *name)
{
    item *const *found = tfind(&(item){.name = name}, &index->root, compare);

    return found ? *found : NULL;
}

bool bs_index_put(bs_index *index, const char *name, const void *value, bs_error *err)
{
    item *entry = find(index, name);

    if (entry) {
        entry->value = value;
        return true;
    }
    entry = bs_alloc(1, sizeof *entry, err);
    if (!entry)
        return false;
    *entry = (item){name, value};
    if (tsearch(entry, &index->root, compare))
        return true;
    free(entry);
    bs_error_no_memory(err);
    return false;
}

const void *bs_index_get(const bs_index *index, const char *name)
{
    const item *entry = find(index, name);

    return entry ? entry->value : NULL;
}

void bs_index_free(bs_index *index)
{
    tdestroy(index->root, free);
    index->root = NULL;
}
