/* Two filters on one Redis key would each replace the other's members with its own. */
#ifndef BS_CONFIG_KEY_CONFLICTS_H
#define BS_CONFIG_KEY_CONFLICTS_H

#include "config/yaml_tree.h"

/* `specs` has one element for each entry of the `filters` mapping. */
bool bs_key_conflicts_check(bs_loader *loader, const bs_yaml_node *filters, const bs_spec *specs);

#endif
