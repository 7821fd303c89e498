#include "live/key_check.h"

#include "runtime/base64.h"
#include "store/identify.h"

static void refuse_format(const bs_spec *spec, const bs_format *found, bs_refusal *refusal)
{
    refusal->guard = BS_GUARD_OVERWRITE;
    bs_error_set(&refusal->error, BS_ERR_REFUSED, "", "key %s holds a %s filter, not a %s filter",
                 bs_key_label_of(spec->key).text, found->name, spec->format->name);
    bs_error_remedy(&refusal->error,
                    "set `format: %s`, or choose another `key`; `bloomswap init` prints the "
                    "settings of a filter that exists",
                    found->name);
}

static void refuse_plain_key(const bs_spec *spec, bs_bytes serialized, bs_refusal *refusal)
{
    BS_SCOPED(bs_buffer) base64 = {0};

    bs_base64_write(serialized, &base64);
    refusal->guard = BS_GUARD_ENCODING;
    bs_error_set(&refusal->error, BS_ERR_REFUSED, "",
                 "there is no key %s, but there is %s, which is how a RedisTemplate on its default "
                 "serializer spells that name",
                 bs_key_label_of(spec->key).text, bs_key_label_of(serialized).text);
    bs_error_remedy(&refusal->error, "set `key: !!binary %s`", bs_buffer_text(&base64));
    (void)bs_guard_refuse(BS_GUARD_ENCODING, spec, &refusal->error);
}

/* In any format but native, the application makes the filter itself, so a missing key suggests a
 * mistake in `key`. */
static bool check_new_key(bs_session *session, bs_refusal *refusal, bs_error *err)
{
    const bs_spec *spec = session->spec;
    BS_SCOPED(bs_buffer) serialized = {0};
    const bool ok = bs_find_serialized(session->store->redis, spec->key, &serialized, err);

    if (ok && serialized.size > 0)
        refuse_plain_key(spec, bs_buffer_bytes(&serialized), refusal);
    else if (ok)
        bs_context_log(&session->context, BS_WARNING,
                       "there is no key %s, so a rebuild creates it; if the application has a "
                       "filter already, check `key`",
                       bs_key_label_of(spec->key).text);
    return ok;
}

bool bs_key_check(bs_session *session, bs_refusal *refusal, bs_error *err)
{
    const bs_spec *spec = session->spec;
    const bs_live *live = &session->view.live;
    const bool is_new = session->view.state.generation == 0;
    const bool is_missing = live->state == BS_LIVE_MISSING;
    bs_identity found = {0};

    refusal->guard = BS_GUARD_COUNT;
    /* To any other format, Redisson's filter looks like a bare string, or at first like nothing. */
    if ((live->state == BS_LIVE_FOREIGN || (is_new && (is_missing || live->bare)))
        && !bs_identify(session->store->redis, spec->key, &found, err))
        return false;
    if (found.format && found.format != spec->format)
        refuse_format(spec, found.format, refusal);
    else if (!bs_guard_overwrite(spec, live, &refusal->error))
        refusal->guard = BS_GUARD_OVERWRITE;
    else if (is_new && is_missing && !session->store->storage->has_header)
        return check_new_key(session, refusal, err);
    return true;
}
