/* Switches off what protects the filters that applications own. */
#include "hooks.h"
#include "store/live.h"

HOOK(bs_live_recognise);

bool __wrap_bs_live_recognise(bs_redis *redis, const char *key, const bs_format *format,
                              const bs_imprint *imprint, bs_live *live, bs_error *err)
{
    return hook_is_off("imprint")
           || __real_bs_live_recognise(redis, key, format, imprint, live, err);
}
