/* Chooses the shape of the next filter, from the settings, the live filter and the number of rows.
 * Nothing here does I/O. */
#ifndef BS_FILTER_SIZING_H
#define BS_FILTER_SIZING_H

#include "filter/spec.h"

/* Whether the shape depends on the number of rows. */
bool bs_sizing_needs_rows(const bs_spec *spec, const bs_shape *live);

/* Fills layout->shape. `live` is all 0 if there is no live filter. */
bool bs_sizing_plan(const bs_spec *spec, const bs_shape *live, uint64_t rows, bs_layout *layout,
                    bs_error *err);

/* Plans the layout again with the last rebuild's capacity, if the planned one is close to it.
 * Filters of one shape can be compared bit by bit, and clients need not notice the swap. */
bool bs_sizing_reuse_capacity(const bs_spec *spec, const bs_shape *live, uint64_t last_capacity,
                              bs_layout *layout, bs_error *err);

/* Whether the format's clients have a fixed shape, and neither Redis nor the settings say which. */
bool bs_sizing_is_a_guess(const bs_spec *spec, const bs_shape *live);

/* Whether a shape that was planned on an estimate suits the rows that the scan found. */
bool bs_sizing_suits(const bs_spec *spec, const bs_shape *planned, const bs_shape *ideal,
                     uint64_t rows);

/* Fills in the shape in which applications read the live filter: the one that Redis records, or
 * else the one that the settings give. The caller sets the layout's format and encoding. */
bool bs_sizing_live(const bs_spec *spec, const bs_live *live, bs_layout *layout, bs_error *err);

#endif
