/* Settings are rows of a table. A row says how to read a value, and which field receives it. */
#ifndef BS_CONFIG_TABLE_H
#define BS_CONFIG_TABLE_H

#include "config/yaml_tree.h"

enum {
    BS_SETTING_AUTO = 1 << 0,     /* "auto" zeroes the field */
    BS_SETTING_OFF = 1 << 1,      /* "none", "off", "false" and null zero the field */
    BS_SETTING_NULL = 1 << 2,     /* null zeroes the field */
    BS_SETTING_EMPTY = 1 << 3,    /* may be "" */
    BS_SETTING_VERBATIM = 1 << 4, /* white space at the ends is kept */
    BS_SETTING_LONG = 1 << 5,     /* may exceed BS_CONFIG_MAX_VALUE_KIB */
    BS_SETTING_BINARY = 1 << 6,   /* may be tagged !!binary */
    BS_SETTING_SOURCE = 1 << 7,   /* only a command that reads PostgreSQL needs it */
    BS_SETTING_URL = 1 << 8,      /* quotes around it are dropped */
};

typedef struct bs_setting bs_setting;

/* A scalar of the file, as a row's `parse` function receives it. */
typedef struct {
    bs_loader *loader;
    const bs_setting *setting;
    const char *text;    /* expanded and trimmed; lives as long as the config */
    const char *written; /* as the file has it, which is what errors quote */
    const bs_yaml_node *node;
    bool unset; /* it names a variable that is not set */
} bs_value;

struct bs_setting {
    const char *name; /* NULL ends a table */
    size_t offset, size;

    /* One of the two is set: the first for a scalar, the second for any other shape. */
    bool (*parse)(const bs_value *value, void *field);
    bool (*read)(bs_loader *loader, const bs_yaml_node *node, void *field);

    unsigned flags;
    double least, most;       /* the range of a number, or of a duration in milliseconds */
    const char *const *words; /* for bs_parse_choice: the choices, ending with NULL */
};

/* Fills a row's offset and size. */
#define BS_FIELD(type, member) offsetof(type, member), sizeof(__typeof__(((type *)0)->member))

/* Reads every key of a mapping into `target`. A null counts as an empty mapping. */
bool bs_table_read(bs_loader *loader, const bs_setting *table, const bs_yaml_node *mapping,
                   void *target);
/* The same for one key. */
bool bs_table_read_entry(bs_loader *loader, const bs_setting *table, const bs_yaml_entry *entry,
                         void *target);
/* NULL for an unknown name. */
const bs_setting *bs_table_find(const bs_setting *table, const char *name);

/* Reads one value by one row's rules. `field` is the field itself, so the offset is not used. */
bool bs_setting_read(bs_loader *loader, const bs_setting *setting, const bs_yaml_node *node,
                     void *field);

#endif
