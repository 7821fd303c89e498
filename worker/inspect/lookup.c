#include "inspect/lookup.h"

#include <stdlib.h>

#include "capture/capture.h"
#include "filter/sizing.h"
#include "native/client.h"
#include "source/source.h"

struct bs_lookup {
    const bs_spec *spec;
    bs_redis *redis;
    bs_client *client;   /* for a native filter */
    bs_type column_type; /* unset until PostgreSQL has been asked */
};

bs_lookup *bs_lookup_new(const bs_spec *spec, bs_error *err)
{
    bs_lookup *lookup = bs_alloc(1, sizeof *lookup, err);

    if (!lookup)
        return NULL;
    lookup->spec = spec;
    lookup->redis = bs_redis_new(&spec->redis, err);
    if (lookup->redis) {
        bs_redis_refuse_replicas(lookup->redis);
        lookup->client = bs_client_new(lookup->redis, spec->key, err);
    }
    if (lookup->client)
        return lookup;
    bs_lookup_free(lookup);
    return NULL;
}

void bs_lookup_free(bs_lookup *lookup)
{
    if (!lookup)
        return;
    bs_client_free(lookup->client);
    bs_redis_free(lookup->redis);
    free(lookup);
}

static bool resolve_type(bs_lookup *lookup, const bs_state *state, bs_type *type, bs_error *err)
{
    for (*type = BS_TYPE_STRING; bs_type_names[*type]; ++*type)
        if (strcmp(bs_type_names[*type], state->type) == 0)
            return true;
    if (lookup->column_type == BS_TYPE_UNSET) {
        bs_source *source = bs_source_open(
            &lookup->spec->source, bs_capture_source_options(&lookup->spec->capture), NULL, err);

        if (!source) {
            bs_error_prefix(err, "asking PostgreSQL for the members' type, as `type` is not set");
            return false;
        }
        lookup->column_type = bs_source_selection(source)->type;
        bs_source_close(source);
    }
    *type = lookup->column_type;
    return true;
}

static bool is_usable(const bs_spec *spec, const bs_live *live, bs_error *err)
{
    if (live->state == BS_LIVE_FOREIGN)
        return bs_fail(err, BS_ERR_FAILED, "check `key` and `format`", "%s, not a %s filter",
                       live->found, spec->format->name);
    return live->state == BS_LIVE_WHOLE
           || bs_fail(err, BS_ERR_FAILED, "build it with `bloomswap run --rebuild NAME`",
                      "there is no whole %s filter at key %s", spec->format->name, spec->key);
}

bool bs_lookup_layout(bs_lookup *lookup, bs_layout *layout, bs_error *err)
{
    const bs_spec *spec = lookup->spec;
    bs_state state;
    bs_live live;

    if (!bs_state_read(lookup->redis, spec->key, &state, err)
        || !bs_live_inspect(lookup->redis, spec->key, spec->format, 1, &live, err))
        return false;
    bs_live_recall(&live, spec->format, &state);
    *layout = (bs_layout){.format = spec->format, .encoding = spec->encoding};
    return is_usable(spec, &live, err)
           && (!spec->format->typed || spec->encoding.type != BS_TYPE_UNSET
               || resolve_type(lookup, &state, &layout->encoding.type, err))
           && bs_sizing_live(spec, &live, layout, err);
}

bs_redis *bs_lookup_redis(const bs_lookup *lookup)
{
    return lookup->redis;
}

/* The bits of a filter that vanished or was resized in between would read as absent. */
static bool is_still(bs_lookup *lookup, const bs_layout *before, bs_error *err)
{
    bs_layout now;

    return bs_lookup_layout(lookup, &now, err)
           && (!now.format->fixed_shape
               || (now.shape.bits == before->shape.bits && now.shape.hashes == before->shape.hashes)
               || bs_fail(err, BS_ERR_FAILED, "try again", "the filter was resized meanwhile"));
}

bool bs_lookup_contains(bs_lookup *lookup, const bs_bytes *members, size_t count,
                        bloomswap_answer *answers, bs_error *err)
{
    bs_layout layout;

    if (lookup->spec->format->storage == BS_STORAGE_NATIVE)
        return bs_client_contains(lookup->client, members, count, answers, err);
    if (bs_lookup_layout(lookup, &layout, err)) {
        const bool answered = bs_live_contains(lookup->redis, lookup->spec->key, &layout, members,
                                               count, answers, err);

        if ((answered || err->kind != BS_ERR_CONNECTION) && is_still(lookup, &layout, err))
            return answered;
    }
    for (size_t i = 0; i < count; i++)
        answers[i] = BLOOMSWAP_UNAVAILABLE;
    return false;
}

bool bs_lookup_add(bs_lookup *lookup, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_layout layout;

    if (lookup->spec->format->storage == BS_STORAGE_NATIVE)
        return bs_client_add(lookup->client, members, count, err) == BLOOMSWAP_OK;
    return bs_lookup_layout(lookup, &layout, err)
           && bs_live_add(lookup->redis, lookup->spec->key, &layout, members, count, err)
           && is_still(lookup, &layout, err);
}
