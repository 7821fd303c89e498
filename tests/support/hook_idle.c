/* Makes the question whether a filter is due log a line. */
#include "hooks.h"
#include "rebuild/rebuild.h"

HOOK(bs_rebuild_is_due);

bool __wrap_bs_rebuild_is_due(const bs_spec *spec, const bs_rebuild_options *options)
{
    if (hook_is_off("idle_silence"))
        options->observer.log(options->observer.owner, BS_INFO, "looking");
    return __real_bs_rebuild_is_due(spec, options);
}
