#include "filter/guard.h"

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

bool bs_guard_resize(const bs_live *live, const bs_layout *planned, bs_error *err)
{
    const bs_shape *old = &live->shape;
    const bs_shape *new = &planned->shape;
    /* Strategies differ in whether they round up to whole words, which is not this guard's case. */
    const uint64_t most_bytes = (new->bits + 63) / 64 * 8;

    if (!planned->format->fixed_shape)
        return true;
    if (old->bits > 0 && (old->bits != new->bits || old->hashes != new->hashes))
        bs_error_set(err, BS_ERR_REFUSED, "",
                     "the filter would change from %" PRIu64 " bits and %" PRIu32
                     " hashes to %" PRIu64 " and %" PRIu32
                     ", and running clients, which keep the old numbers, would find members absent",
                     old->bits, old->hashes, new->bits, new->hashes);
    else if (old->bits == 0 && live->state == BS_LIVE_WHOLE && live->bytes > most_bytes)
        bs_error_set(err, BS_ERR_REFUSED, "",
                     "the live filter has %" PRIu64 " bytes, and these settings allow for %" PRIu64
                     ": its clients use another size, and would find members absent",
                     live->bytes, most_bytes);
    else
        return true;
    bs_error_remedy(err, "give `capacity` and `error_rate` the application's values, or resize "
                         "under a new `key` or with the application stopped");
    return refuse(BS_GUARD_RESIZE, err);
}

bool bs_sample_is_blind(bs_sample_result result)
{
    /* With fewer misses to expect of a wrong encoding, luck could halve them. */
    const double least_misses = 30;

    return result.chance > 0.25 && (1 - result.chance) * (double)result.rows < least_misses;
}

bool bs_sample_matches(bs_sample_result result)
{
    const double missed = (double)(result.rows - result.found);

    return 2 * missed <= (1 - result.chance) * (double)result.rows;
}

bool bs_guard_encoding(bs_sample_result result, const char *matching, bs_error *err)
{
    if (bs_sample_matches(result) && !bs_sample_is_blind(result))
        return true;
    if (bs_sample_matches(result)) {
        bs_error_set(err, BS_ERR_REFUSED, "compare the settings with the application's code",
                     "the live filter is so full that it finds %.1f%% of non-members, so %zu rows "
                     "cannot show whether these settings hash what the application does",
                     100 * result.chance, result.rows);
        return refuse(BS_GUARD_ENCODING, err);
    }
    bs_error_set(err, BS_ERR_REFUSED,
                 "check that `member`, `key` and the format's settings give what the application "
                 "adds, unless the live filter is merely incomplete",
                 "the live filter holds only %zu of %zu sampled rows, where chance explains %.0f, "
                 "so the application seems to hash other bytes%s%s",
                 result.found, result.rows, result.chance * (double)result.rows,
                 *matching ? "; the rows do match with " : "", matching);
    if (*matching)
        bs_error_remedy(err, "set %s", matching);
    return refuse(BS_GUARD_ENCODING, err);
}
