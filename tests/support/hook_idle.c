/* Makes the question whether a filter is due log a line. */
#include "hooks.h"
#include "rebuild/attempt.h"

HOOK(bs_attempt_is_due);

bool __wrap_bs_attempt_is_due(const bs_spec *spec, const bs_rebuild_options *options,
                              bs_report *report)
{
    if (hook_is_off("idle_silence"))
        options->observer.log(options->observer.owner, BS_INFO, "looking");
    return __real_bs_attempt_is_due(spec, options, report);
}
