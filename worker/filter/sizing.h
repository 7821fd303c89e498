/* The shape of the next filter, from the settings, the live filter and the rows. Pure. */
#ifndef BS_FILTER_SIZING_H
#define BS_FILTER_SIZING_H

#include "filter/spec.h"

/* Whether the shape depends on the number of rows. */
bool bs_sizing_needs_rows(const bs_spec *spec, const bs_shape *live);

/* Fills layout->shape. `live` is all 0 if there is no live filter. */
bool bs_sizing_plan(const bs_spec *spec, const bs_shape *live, uint64_t rows, bs_layout *layout,
                    bs_error *err);

/* Whether a shape that was planned on an estimate suits the rows that the scan found. */
bool bs_sizing_suits(const bs_spec *spec, const bs_shape *planned, const bs_shape *ideal,
                     uint64_t rows);

/* The layout in which applications read the live filter: with the shape that Redis records, or else
 * the one that the settings give. `layout` comes with its format and encoding. */
bool bs_sizing_live(const bs_spec *spec, const bs_live *live, bs_layout *layout, bs_error *err);

#endif
