/* A YAML document as a tree, with aliases and merge keys resolved. */
#ifndef BS_CONFIG_TREE_H
#define BS_CONFIG_TREE_H

#include "config/loader.h"

typedef enum { BS_NODE_NULL, BS_NODE_SCALAR, BS_NODE_LIST, BS_NODE_MAPPING } bs_node_kind;

typedef struct bs_node bs_node;
typedef struct bs_entry bs_entry;

struct bs_entry {
    const char *key; /* NULL in a list */
    size_t line;
    bool after_comma; /* the key is unquoted, and may be the tail of the value before it */
    const bs_node *value;
    bs_entry *next;
};

/* An alias shares its anchor's node. */
struct bs_node {
    bs_node_kind kind;
    size_t line;
    const char *text;  /* a scalar or a null, as written */
    bool folded;       /* a scalar whose lines YAML has joined with spaces */
    size_t sql_cut_at; /* if a scalar is SQL, the line where a "#" cuts it short; or 0 */
    bs_entry *entries; /* a list or a mapping, in the file's order; no key is repeated */
    size_t count;
    size_t total_nodes, total_bytes; /* what each alias of it adds to the document */
};

/* The tree lives in the loader's memory. An empty document is a null. */
const bs_node *bs_tree_parse(bs_loader *loader, bs_bytes text);

/* NULL if there is no such key. Accepts a NULL mapping. */
const bs_entry *bs_node_find(const bs_node *mapping, const char *key);

#endif
