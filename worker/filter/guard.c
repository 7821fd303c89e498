#include "filter/guard.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "filter/sizing.h"
#include "runtime/label.h"

const char *const bs_guard_names[] = {"empty",    "shrink", "overwrite", "memory",
                                      "encoding", "resize", NULL};

bool bs_guard_refuse(bs_guard guard, const bs_spec *spec, bs_error *err)
{
    bs_error_remedy(err, "%s; to go ahead this once, use `bloomswap run --rebuild %s --allow %s`",
                    err->remedy, bs_shell_word_of(spec->name).text, bs_guard_names[guard]);
    return false;
}

bool bs_guard_overwrite(const bs_spec *spec, const bs_live *live, bs_error *err)
{
    if (bs_live_check_format(live, spec->format, err))
        return true;
    err->kind = BS_ERR_REFUSED;
    return bs_guard_refuse(BS_GUARD_OVERWRITE, spec, err);
}

bool bs_guard_memory(const bs_spec *spec, bs_room room, uint64_t monitor_bytes, bool repairs,
                     bs_error *err)
{
    /* A managed service's smallest size has room for this. */
    enum { HARMLESS_BYTES = 8 << 20 };

    if (room.unknown ? repairs || room.needed + monitor_bytes <= HARMLESS_BYTES
                     : room.needed + monitor_bytes <= room.available)
        return true;
    if (room.unknown)
        bs_error_set(
            err, BS_ERR_REFUSED,
            "if it has that much room to spare, give the filter `allow: memory`",
            "this Redis does not show its maxmemory, and the new filter's %.1f MB beside the "
            "live one could evict other keys",
            (double)room.needed / (1 << 20));
    else if (room.needed <= room.available)
        bs_error_set(
            err, BS_ERR_REFUSED, "raise maxmemory, or lower client-output-buffer-limit for pubsub",
            "a monitor that falls behind can take %.1f MB of Redis's memory, and the new "
            "filter leaves %.1f MB under maxmemory",
            (double)monitor_bytes / (1 << 20), (double)(room.available - room.needed) / (1 << 20));
    else
        bs_error_set(err, BS_ERR_REFUSED, "raise maxmemory, or make the filter smaller",
                     "the new filter needs %.1f MB beside the live one, and Redis has %.1f MB left "
                     "under maxmemory",
                     (double)room.needed / (1 << 20), (double)room.available / (1 << 20));
    return bs_guard_refuse(BS_GUARD_MEMORY, spec, err);
}

bool bs_guard_retype(const bs_spec *spec, const bs_live *live, uint64_t bytes, bs_error *err)
{
    enum { HARMLESS_BYTES = 1 << 20 };

    if (!live->segmented || bytes <= HARMLESS_BYTES)
        return true;
    bs_error_set(
        err, BS_ERR_REFUSED, "keep a filter of this size in Redis or Valkey",
        "the live key is a Kvrocks bitmap, and the new filter would be a string of %.1f MB, "
        "which Kvrocks rewrites whole at each SETBIT",
        (double)bytes / (1 << 20));
    return bs_guard_refuse(BS_GUARD_OVERWRITE, spec, err);
}

bool bs_guard_resize(const bs_spec *spec, const bs_live *live, const bs_shape *planned, bool fits,
                     bs_error *err)
{
    const bs_shape *old = &live->shape;
    char remedy[BS_ERROR_TEXT];

    if (!spec->format->fixed_shape)
        return true;
    (void)snprintf(remedy, sizeof remedy,
                   "give %s, or resize under a new `key` or with the application stopped",
                   spec->format->sized_in_bits
                       ? "`bits` the application's value"
                       : "`capacity` and `error_rate` the application's values");
    if (bs_sizing_is_a_guess(spec, old))
        bs_error_set(err, BS_ERR_REFUSED,
                     "set `capacity` and `error_rate` to the numbers in the application's tryInit",
                     "neither Redis nor the config says the filter's size, and clients that use "
                     "another would find every member absent");
    else if (old->bits > 0 && (old->bits != planned->bits || old->hashes != planned->hashes))
        bs_error_set(err, BS_ERR_REFUSED, remedy,
                     "the filter would change from %" PRIu64 " bits and %" PRIu32
                     " hashes to %" PRIu64 " and %" PRIu32
                     ", and running clients, which keep the old numbers, would find members absent",
                     old->bits, old->hashes, planned->bits, planned->hashes);
    else if (!fits && live->state == BS_LIVE_WHOLE)
        bs_error_set(err, BS_ERR_REFUSED, remedy,
                     "the live filter has %" PRIu64 " bytes, and these settings make %" PRIu64
                     ": its clients use another size, and would find members absent",
                     live->bytes, (planned->bits + 7) / 8);
    else
        return true;
    return bs_guard_refuse(BS_GUARD_RESIZE, spec, err);
}

bool bs_string_fits(const bs_shape *shape, uint64_t bytes, double set)
{
    /* The odds, as a natural logarithm, below which chance is no explanation. */
    const double least_odds = -20;
    /* A 32-bit hash reaches no further. */
    const double reach = fmin((double)shape->bits, 0x1p31);

    /* Strategies differ in whether they round up to whole words, which is no other size. */
    return bytes <= (shape->bits + 63) / 64 * 8
           && set * log((8 * (double)bytes + 64) / reach) >= least_odds;
}
