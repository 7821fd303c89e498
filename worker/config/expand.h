/* Environment variables in values: ${NAME}, ${NAME:-fallback}, and $${ for a literal ${. */
#ifndef BS_CONFIG_EXPAND_H
#define BS_CONFIG_EXPAND_H

#include "config/loader.h"

/* Works on one parsed value, so a variable can never add YAML, and is not itself expanded. Returns
 * `text` or a text in the loader's memory; NULL on failure. */
const char *bs_expand(bs_loader *loader, const char *text);

#endif
