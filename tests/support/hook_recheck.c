/* Stop points in a recheck, and in the wait for one. */
#include "hooks.h"
#include "recheck/row_check.h"

HOOK(bs_row_check_finish);
HOOK(bs_wait_sleep);
HOOK(bs_lease_ask);

static _Thread_local bool finishing;

bool __wrap_bs_row_check_finish(bs_row_check *check, bs_error *err)
{
    finishing = true;

    const bool ok = __real_bs_row_check_finish(check, err);
    finishing = false;
    return ok;
}

/* Rows have been found absent, and get `grace` for their adds to come. */
bool __wrap_bs_wait_sleep(bs_waiter *waiter, int64_t ms, bs_error *err)
{
    if (finishing)
        hook_stop_at("restore_grace");
    return __real_bs_wait_sleep(waiter, ms, err);
}

bool __wrap_bs_lease_ask(bs_store *store, bool *coming, bs_error *err)
{
    const bool ok = __real_bs_lease_ask(store, coming, err);

    hook_stop_at("lease_asked");
    return ok;
}
