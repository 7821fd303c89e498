/* Switches off what protects the filters that applications own. */
#include "hooks.h"
#include "store/storage.h"

HOOK(bs_storage_of);

/* For a config with one filter. */
const bs_storage *__wrap_bs_storage_of(const bs_format *format)
{
    static _Thread_local bs_storage blind;

    if (!hook_is_off("recognise"))
        return __real_bs_storage_of(format);
    blind = *__real_bs_storage_of(format);
    blind.recognise = NULL;
    return &blind;
}
