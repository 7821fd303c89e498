#include "inspect/lookup.h"

#include "filter/sizing.h"
#include "native/client.h"
#include "runtime/label.h"
#include "source/source.h"

static bool resolve_type(bs_session *session, const bs_state *state, bs_type *type, bs_error *err)
{
    const bs_spec *spec = session->spec;

    *type = bs_type_find(state->type);
    if (*type != BS_TYPE_UNSET)
        return true;
    if (spec->unset)
        return bs_fail(err, BS_ERR_CONFIG, "set that, or give the filter its `type`",
                       "only PostgreSQL knows the members' type, and the environment lacks %s",
                       spec->unset);
    if (session->column_type == BS_TYPE_UNSET) {
        bs_source *source = bs_source_open(&spec->source, BS_SOURCE_AS_SET, NULL, err);

        if (!source) {
            bs_error_prefix(err, "asking PostgreSQL for the members' type, as `type` is not set");
            return false;
        }
        session->column_type = bs_source_selection(source)->type.java;
        bs_source_close(source);
    }
    *type = session->column_type;
    return true;
}

static bool is_usable(const bs_spec *spec, const bs_live *live, bs_error *err)
{
    if (!bs_live_check_format(live, spec->format, err))
        return false;
    if (live->state == BS_LIVE_WHOLE)
        return true;
    bs_error_set(err, BS_ERR_FAILED, "", "there is no whole %s filter at key %s",
                 spec->format->name, bs_key_label_of(spec->key).text);
    bs_error_remedy(err, "build it with `bloomswap run --rebuild %s`",
                    bs_shell_word_of(spec->name).text);
    return false;
}

bool bs_lookup_layout(bs_session *session, bs_layout *layout, bs_error *err)
{
    const bs_spec *spec = session->spec;
    bs_redis_view *view = &session->view;

    *layout = (bs_layout){.format = spec->format, .encoding = spec->encoding};
    if (!bs_live_read(session->store, 1, view, err) || !is_usable(spec, &view->live, err))
        return false;
    if (spec->format->typed && spec->encoding.type == BS_TYPE_UNSET
        && !resolve_type(session, &view->state, &layout->encoding.type, err))
        return false;
    return bs_sizing_live(spec, &view->live, layout, err);
}

/* Fails if the filter has vanished or been resized since `before` was read. Its members would then
 * have read as absent. */
static bool check_unchanged(bs_session *session, const bs_layout *before, bs_error *err)
{
    bs_layout now;

    if (!bs_lookup_layout(session, &now, err))
        return false;
    if (now.format->fixed_shape
        && (now.shape.bits != before->shape.bits || now.shape.hashes != before->shape.hashes))
        return bs_fail(err, BS_ERR_FAILED, "try again", "the filter was resized meanwhile");
    return true;
}

bool bs_lookup_contains(bs_session *session, const bs_bytes *members, size_t count,
                        bloomswap_answer *answers, bs_error *err)
{
    bs_store *store = session->store;
    bs_layout layout;

    if (store->storage->has_header)
        return bs_live_contains(store, NULL, members, count, answers, err);
    if (bs_lookup_layout(session, &layout, err)) {
        const bool answered = bs_live_contains(store, &layout, members, count, answers, err);
        const bool connected = answered || err->kind != BS_ERR_CONNECTION;

        if (connected && check_unchanged(session, &layout, err))
            return answered;
    }
    for (size_t i = 0; i < count; i++)
        answers[i] = BLOOMSWAP_UNAVAILABLE;
    return false;
}

bool bs_lookup_add(bs_session *session, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_store *store = session->store;
    bs_layout layout;

    if (store->storage->has_header)
        return store->storage->add(store, NULL, members, count, err);
    return bs_lookup_layout(session, &layout, err)
           && (count == 0 || store->storage->add(store, &layout, members, count, err))
           && check_unchanged(session, &layout, err);
}
