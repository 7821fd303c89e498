/* Digests that name a source's members in the state. Releases have stored them, so their values may
 * never change. */
#ifndef BS_SOURCE_DIGEST_H
#define BS_SOURCE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>

#include "source/settings.h"

/* Continues `digest` over these texts. NULL counts as empty. */
uint64_t bs_digest_texts(uint64_t digest, const char *const *texts, size_t count);

/* Of all that selects one source's members, with `table` in place of its own, which may be a
 * pattern. It covers nothing secret. */
uint64_t bs_source_digest(const bs_source_spec *spec, const char *table);

#endif
