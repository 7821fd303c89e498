/* Finds the filters that applications keep in Redis, and the source of each. Writes nothing. */
#ifndef BS_ADOPT_ADOPT_H
#define BS_ADOPT_ADOPT_H

#include "adopt/proposal.h"
#include "config/config.h"

/* `spec` has the servers and the defaults, and `table` and `member` if the user gave them. `keys`
 * are the keys that the user named. Fails if there is no filter to propose. The caller frees the
 * proposal's text either way. */
bool bs_adopt(const bs_spec *spec, const bs_words *keys, bs_observer observer,
              bs_proposal *proposal, bs_error *err);

#endif
