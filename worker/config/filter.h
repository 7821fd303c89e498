/* One filter: what it inherits, and whether its settings fit together. */
#ifndef BS_CONFIG_FILTER_H
#define BS_CONFIG_FILTER_H

#include "config/settings.h"

/* What every filter starts from. */
typedef struct {
    bs_draft draft;
    const bs_yaml_node *node; /* the `defaults` section, or NULL */
    size_t skipped_values;    /* the loader's `skipped_values` after it read this section */
} bs_defaults;

/* Reads a mapping of filter settings into a draft. They replace what the draft has inherited. */
bool bs_draft_read(bs_loader *loader, const bs_yaml_node *mapping, bs_draft *draft);

/* Reads one entry of `filters`. */
bool bs_filter_read(bs_loader *loader, const bs_defaults *defaults, const bs_yaml_entry *entry,
                    bs_spec *spec);
/* Refuses filters that share a key. `specs` has one element for each entry of the `filters`
 * mapping. */
bool bs_key_conflicts_check(bs_loader *loader, const bs_yaml_node *filters, const bs_spec *specs);

#endif
