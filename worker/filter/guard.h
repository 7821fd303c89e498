/* The reasons to leave a live filter alone, as pure functions of what a rebuild has found. */
#ifndef BS_FILTER_GUARD_H
#define BS_FILTER_GUARD_H

#include "store/live.h"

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

/* Each returns false to refuse, with a remedy that names the way to lift it. */
bool bs_guard_empty(uint64_t rows, bool live_has_members, bs_error *err);
bool bs_guard_shrink(uint64_t rows, uint64_t last_rows, double max_shrink, bs_error *err);
bool bs_guard_overwrite(const bs_live *live, const bs_format *format, bs_error *err);
bool bs_guard_memory(bs_room room, bs_error *err);
bool bs_guard_resize(const bs_live *live, const bs_layout *planned, bs_error *err);

/* How a sample of source rows fared in the live filter. */
typedef struct {
    size_t rows, found;
    double chance; /* the share of non-members that the filter finds too */
} bs_sample_result;

/* Whether the filter is so full that finding the rows proves nothing. */
bool bs_sample_is_blind(bs_sample_result result);
/* Whether at least half of the rows are there, beyond those that chance explains. */
bool bs_sample_matches(bs_sample_result result);

/* `matching` is settings under which the sample does match, or "". */
bool bs_guard_encoding(bs_sample_result result, const char *matching, bs_error *err);

#endif
