/* The reasons to leave a live filter alone that need no scan, as pure functions. contents.h has the
 * others. */
#ifndef BS_FILTER_GUARD_H
#define BS_FILTER_GUARD_H

#include "filter/spec.h"

typedef struct {
    bs_guard guard;
    bs_error error;
} bs_refusal;

/* Completes an error whose remedy says what to look at first, with the way to lift the guard for
 * one run. Returns false. */
bool bs_guard_refuse(bs_guard guard, const bs_spec *spec, bs_error *err);

/* Each returns false to refuse. */
bool bs_guard_overwrite(const bs_spec *spec, const bs_live *live, bs_error *err);
/* `monitor_bytes`: what Redis may spend on a monitor beside the new filter. `repairs`: the live
 * filter is lost, which is worse than what might happen under a limit that Redis hides. */
bool bs_guard_memory(const bs_spec *spec, bs_room room, uint64_t monitor_bytes, bool repairs,
                     bs_error *err);
/* The part of `overwrite` that minds a new filter of this size slowing the application's adds. */
bool bs_guard_retype(const bs_spec *spec, const bs_live *live, uint64_t bytes, bs_error *err);
/* `fits`: the live string's length is one that the planned filter could have. */
bool bs_guard_resize(const bs_spec *spec, const bs_live *live, const bs_shape *planned, bool fits,
                     bs_error *err);

/* Whether SETBIT could have made a string of this length and this many set bits, for a filter of
 * this shape. It ends with its last set bit, and each bit is as likely as any other. */
bool bs_string_fits(const bs_shape *shape, uint64_t bytes, double set);

#endif
