/* Digests of a filter's settings. They are stored, so none may change with an upgrade. */
#ifndef BS_FILTER_DIGEST_H
#define BS_FILTER_DIGEST_H

#include "filter/spec.h"

/* Covers every setting that decides a filter's contents, including its size and its capture. */
int64_t bs_settings_digest(const bs_spec *spec);

/* Covers only the settings that decide which members there are, and how they are encoded. */
int64_t bs_selection_digest(const bs_spec *spec);

/* Whether the state describes a filter of the same members as `spec`, encoded in the same way. */
bool bs_state_is_of(const bs_state *state, const bs_spec *spec);

#endif
