/* The guards `overwrite`, `memory` and `resize`, as pure functions. Each returns false to refuse,
 * and explains why in `err`. The guards that judge a filter's members are in contents.h. */
#ifndef BS_FILTER_GUARD_H
#define BS_FILTER_GUARD_H

#include "filter/spec.h"

typedef struct {
    bs_guard guard;
    bs_error error;
} bs_refusal;

/* Appends to the error's remedy the command that lifts this guard for one run. Returns false. */
bool bs_guard_refuse(bs_guard guard, const bs_spec *spec, bs_error *err);

/* Refuses if the live key holds something other than a filter of this format. */
bool bs_guard_overwrite(const bs_spec *spec, const bs_live *live, bs_error *err);
/* Refuses if Redis lacks the room for the new filter, plus the `monitor_bytes` that it may spend on
 * a monitor. If Redis hides its limit, only a small filter passes, unless `repairs` says that the
 * live filter is lost: that is worse than the risk of an eviction. */
bool bs_guard_memory(const bs_spec *spec, bs_room room, uint64_t monitor_bytes, bool repairs,
                     bs_error *err);
/* Refuses, as `overwrite`, to replace a Kvrocks bitmap with a large string, which would make each
 * of the application's adds slow. */
bool bs_guard_retype(const bs_spec *spec, const bs_live *live, uint64_t bytes, bs_error *err);
/* Refuses to change the shape of a filter whose clients have a fixed one. `fits` is false if the
 * live string has a length that the planned filter could not have. */
bool bs_guard_resize(const bs_spec *spec, const bs_live *live, const bs_shape *planned, bool fits,
                     bs_error *err);

/* Whether SETBIT could have made a string of this length and this many set bits, for a filter of
 * this shape. Such a string ends with its last set bit. Since every bit is equally likely, one with
 * many set bits must reach nearly to the end of the filter. */
bool bs_string_fits(const bs_shape *shape, uint64_t bytes, double set);

#endif
