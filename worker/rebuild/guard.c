#include "rebuild/guard.h"

#include <inttypes.h>

const char *const bs_guard_names[] = {"empty",    "shrink", "overwrite", "memory",
                                      "encoding", "resize", NULL};

/* Completes an error whose remedy so far says what to look at first. */
static bool refuse(bs_guard guard, bs_error *err)
{
    bs_error_remedy(err, "%s; to go ahead anyway, pass --allow %s or set `allow: %s`", err->remedy,
                    bs_guard_names[guard], bs_guard_names[guard]);
    return false;
}

bool bs_guard_empty(uint64_t rows, bool live_has_members, bs_error *err)
{
    if (rows > 0 || !live_has_members)
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "check the source and the database that `postgres` names",
                 "the source is empty, and the live filter is not");
    return refuse(BS_GUARD_EMPTY, err);
}

bool bs_guard_shrink(uint64_t rows, uint64_t last_rows, double max_shrink, bs_error *err)
{
    if (rows >= last_rows || (double)(last_rows - rows) <= max_shrink * (double)last_rows)
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "check that the source is whole",
                 "the source shrank from %" PRIu64 " rows to %" PRIu64
                 ", by more than `max_shrink` (%g%%)",
                 last_rows, rows, 100 * max_shrink);
    return refuse(BS_GUARD_SHRINK, err);
}

bool bs_guard_overwrite(const bs_live *live, const bs_format *format, bs_error *err)
{
    if (live->state != BS_LIVE_FOREIGN)
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "check `key` and `format`", "%s, not a %s filter",
                 live->found, format->name);
    return refuse(BS_GUARD_OVERWRITE, err);
}

bool bs_guard_memory(bs_room room, bs_error *err)
{
    if (room.needed <= room.available)
        return true;
    bs_error_set(err, BS_ERR_REFUSED, "raise maxmemory, or make the filter smaller",
                 "the new filter needs %.1f MB beside the live one, and Redis has %.1f MB left "
                 "under maxmemory",
                 (double)room.needed / (1 << 20), (double)room.available / (1 << 20));
    return refuse(BS_GUARD_MEMORY, err);
}
