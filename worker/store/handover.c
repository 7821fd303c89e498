#include "store/handover.h"

#include "embedded/lua.h"
#include "native/keys.h"

bool bs_handover_offer(bs_lease *lease, bool *wanted, bs_error *err)
{
    bs_lease_script(lease, 0, bs_lua_handover_offer, NULL);
    if (!bs_lease_run(lease, err))
        return false;
    *wanted = bs_reply_int(bs_redis_reply(bs_lease_redis(lease), 0)) == 1;
    return true;
}

bool bs_handover_ask(bs_redis *redis, const char *key, bool *coming, bs_error *err)
{
    bs_buffer name = {0};

    bs_key_helper(key, "lease", &name);
    if (!bs_buffer_ok(&name, err))
        return false;
    bs_redis_script(redis, bs_lua_handover_ask, BS_KEYS(name.data), 1);
    bs_buffer_free(&name);
    if (!bs_redis_run(redis, err))
        return false;
    *coming = bs_reply_int(bs_redis_reply(redis, 0)) == 1;
    return true;
}
