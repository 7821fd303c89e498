/* A window is a range of a filter's bytes. Counting the set bits in a few windows estimates how
 * many members a large filter holds, without reading all of it. */
#ifndef BS_FORMAT_WINDOWS_H
#define BS_FORMAT_WINDOWS_H

#include "format/format.h"

/* A set of windows, spread evenly over all shards. */
typedef struct {
    const bs_layout *layout;
    uint64_t count;     /* the number of windows */
    uint64_t bits;      /* the bits in all of them together */
    bool whole;         /* they cover the whole filter */
    size_t span, width; /* the bytes that a shard's bits take, and those of one window */
} bs_windows;

typedef struct {
    uint32_t shard;
    size_t offset, size; /* in the shard's string */
} bs_window;

/* Chooses windows that add up to a megabyte, which gives the share of set bits with a standard
 * error below 0.0002. They cover the whole filter if it is smaller than that, if its format is
 * exact, or if `whole` is set. `bytes` is the filter's length in Redis, which matters if the format
 * has no header. Borrows the layout. */
bs_windows bs_windows_over(const bs_layout *layout, uint64_t bytes, bool whole);
bs_window bs_windows_at(const bs_windows *windows, uint64_t index);

/* Estimates the members of a filter in which `set` bits are set, out of `among` that were
 * examined. */
double bs_windows_members(const bs_windows *windows, uint64_t set, uint64_t among);

/* Counts the bits that are set in both. The shorter one counts as padded with zeros. */
uint64_t bs_bits_in_both(bs_bytes one, bs_bytes other);

#endif
