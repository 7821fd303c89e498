/* A stop point at the start of each phase, under the phase's name. */
#include "hooks.h"
#include "rebuild/rebuild.h"

typedef struct bs_run bs_run;
bool bs_run_enter(bs_run *run, bs_phase phase, bs_error *err);

HOOK(bs_run_enter);

/* The stop comes after the checks on entry, so the phase itself meets what the test does. */
bool __wrap_bs_run_enter(bs_run *run, bs_phase phase, bs_error *err)
{
    if (!__real_bs_run_enter(run, phase, err))
        return false;
    hook_stop_at(bs_phase_names[phase]);
    return true;
}
