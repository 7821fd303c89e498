/* Every setting of a filter, with its syntax, range and default. */
#ifndef BS_CONFIG_SETTINGS_H
#define BS_CONFIG_SETTINGS_H

#include "config/table.h"

/* A filter whose settings are each valid, but are not yet known to fit together. */
typedef struct {
    bs_spec spec;
    const char *schedule, *timezone; /* parsed together, once both are final */
    const bs_yaml_node *sources;     /* read last, since they inherit from the rest */
} bs_draft;

/* Rows that fill a bs_draft. */
extern const bs_setting bs_filter_settings[];

/* What a filter has before any setting is read. */
bs_draft bs_draft_defaults(void);

#endif
