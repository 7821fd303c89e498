/* Stop points in `verify`, and its protections against false alarms. */
#include "hooks.h"
#include "inspect/bulk_lookup.h"
#include "inspect/suspects.h"

HOOK(bs_image_load);
HOOK(bs_bulk_lookup_test);
HOOK(bs_suspects_add);
HOOK(bs_suspects_replace);

static void stop_once(bool *stopped, const char *point)
{
    if (!*stopped)
        hook_stop_at(point);
    *stopped = true;
}

/* With the first chunk of the live filter in hand. */
void __wrap_bs_image_load(bs_image *image, uint32_t shard, size_t offset, bs_bytes bytes)
{
    static bool stopped;

    stop_once(&stopped, "mid_copy");
    __real_bs_image_load(image, shard, offset, bytes);
}

/* With the scan's first rows in hand. */
bool __wrap_bs_bulk_lookup_test(bs_bulk_lookup *bulk, const bs_bytes *members, size_t count,
                                bool *found, bs_error *err)
{
    static bool stopped;

    stop_once(&stopped, "first_rows");
    return __real_bs_bulk_lookup_test(bulk, members, count, found, err);
}

/* Once Redis itself has called a row absent. */
bool __wrap_bs_suspects_add(bs_suspects *suspects, bs_bytes member, bs_error *err)
{
    static bool stopped;

    stop_once(&stopped, "first_suspect");
    return __real_bs_suspects_add(suspects, member, err);
}

void __wrap_bs_suspects_replace(bs_suspects *suspects, bs_suspects *remaining)
{
    if (hook_is_off("second_look"))
        bs_suspects_free(remaining);
    else
        __real_bs_suspects_replace(suspects, remaining);
}
