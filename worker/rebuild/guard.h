/* The reasons to leave a live filter alone, as pure functions of what a rebuild has found. */
#ifndef BS_REBUILD_GUARD_H
#define BS_REBUILD_GUARD_H

#include <stdint.h>

#include "base/error.h"

typedef enum {
    BS_GUARD_EMPTY,
    BS_GUARD_SHRINK,
    BS_GUARD_OVERWRITE,
    BS_GUARD_MEMORY,
    BS_GUARD_ENCODING,
    BS_GUARD_RESIZE,
    BS_GUARD_COUNT,
} bs_guard;

/* Bit `1U << guard` for each guard in the set. */
typedef unsigned bs_guard_set;

/* Indexed by bs_guard, with NULL at the end. */
extern const char *const bs_guard_names[];

#endif
