/* Digests of a filter's settings. They are stored, so none may change with an upgrade. */
#ifndef BS_FILTER_DIGEST_H
#define BS_FILTER_DIGEST_H

#include "filter/spec.h"

/* Of the settings that decide a filter's contents. */
int64_t bs_settings_digest(const bs_spec *spec);

/* Of those among them that decide its members and their bytes, whatever its size. */
int64_t bs_selection_digest(const bs_spec *spec);

/* Whether the state is of a filter with these very members, spelt in this way. */
bool bs_state_is_of(const bs_state *state, const bs_spec *spec);

#endif
