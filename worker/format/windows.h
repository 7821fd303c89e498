/* The bytes by which to judge a filter without reading all of it, and the number of members that
 * the set bits among them stand for. */
#ifndef BS_FORMAT_WINDOWS_H
#define BS_FORMAT_WINDOWS_H

#include "format/format.h"

typedef struct {
    const bs_layout *layout;
    uint64_t count; /* of windows, in all shards */
    uint64_t bits;  /* in them */
    bool whole;
    size_t span, width; /* the bytes of a shard's bits, and of a window */
} bs_windows;

typedef struct {
    uint32_t shard;
    size_t offset, size; /* in the shard's string */
} bs_window;

/* A megabyte from all over the filter, which gives its fill with a standard error below 0.0002. All
 * of it if it is smaller, exact or asked for `whole`. `bytes` is its length, which counts where the
 * format has no header. Borrows the layout. */
bs_windows bs_windows_over(const bs_layout *layout, uint64_t bytes, bool whole);
bs_window bs_windows_at(const bs_windows *windows, uint64_t index);

/* How many members it takes to set `set` out of any `among` of the windows' bits. */
double bs_windows_members(const bs_windows *windows, uint64_t set, uint64_t among);

/* The bits that are set in both. The shorter goes on with zeros. */
uint64_t bs_bits_in_both(bs_bytes one, bs_bytes other);

#endif
