#include "store/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "embedded/lua.h"

typedef struct {
    const char *name;
    enum { INTEGER, REAL, TEXT } kind;
    size_t offset, size;
    bool is_published; /* the field belongs to bs_published, which is written by itself */
} field;

#define PLACE_OF(member) .offset = offsetof(bs_state, member), .size = sizeof((bs_state){0}.member)
#define FIELD_AT(name, member, kind)                                                               \
    {                                                                                              \
        name, kind, PLACE_OF(member)                                                               \
    }
#define FIELD(name, kind) FIELD_AT(#name, name, kind)
#define RECHECK(name, kind) FIELD_AT(#name, recheck.name, kind)
#define PUBLISHED(name, kind)                                                                      \
    {                                                                                              \
#name, kind, PLACE_OF(published.name), .is_published = true                                \
    }

/* The names are stored: README.md lists them. */
static const field FIELDS[] = {
    FIELD(generation, INTEGER),
    FIELD(unsettled, INTEGER),
    FIELD(started_ms, INTEGER),
    FIELD(finished_ms, INTEGER),
    FIELD(rows, INTEGER),
    FIELD(bytes, INTEGER),
    FIELD(capacity, INTEGER),
    FIELD(error_rate, REAL),
    FIELD(settings, INTEGER),
    FIELD(selection, INTEGER),
    FIELD_AT("servers", nodes.servers, INTEGER),
    FIELD_AT("boots", nodes.boots, INTEGER),
    FIELD(type, TEXT),
    FIELD(dropped, INTEGER),
    FIELD(gained, INTEGER),
    FIELD(overcount, INTEGER),
    FIELD(bias, INTEGER),
    FIELD(repeats, INTEGER),
    FIELD(followed_ms, INTEGER),
    RECHECK(checked_ms, INTEGER),
    RECHECK(read_ms, INTEGER),
    RECHECK(owed, INTEGER),
    RECHECK(cost_us, INTEGER),
    RECHECK(members, INTEGER),
    RECHECK(restored_total, INTEGER),
    RECHECK(restored, INTEGER),
    RECHECK(confirmed, INTEGER),
    FIELD_AT("spelling", recheck.misspelling.settings, TEXT),
    FIELD_AT("spelling_score", recheck.misspelling.score, REAL),
    FIELD_AT("recheck_failed_ms", recheck.failed_ms, INTEGER),
    FIELD_AT("recheck_error", recheck.error, TEXT),
    FIELD_AT("failures", failures.count, INTEGER),
    FIELD_AT("failed_ms", failures.at_ms, INTEGER),
    FIELD_AT("failed_settings", failures.settings, INTEGER),
    FIELD_AT("failed_version", failures.version, INTEGER),
    FIELD_AT("failed_version_ms", failures.version_at_ms, INTEGER),
    FIELD_AT("failed_short", failures.lacked_members, INTEGER),
    FIELD_AT("refused", failures.refused, INTEGER),
    FIELD_AT("error", failures.error, TEXT),
    FIELD_AT("remedy", failures.remedy, TEXT),
    FIELD_AT("guard", failures.guard, TEXT),
    FIELD_AT("refused_rows", failures.refused_rows, INTEGER),
    PUBLISHED(format, TEXT),
    PUBLISHED(bits, INTEGER),
    PUBLISHED(hashes, INTEGER),
    PUBLISHED(items, INTEGER),
    PUBLISHED(reserved, INTEGER),
    PUBLISHED(witnesses, TEXT),
};

static void read_field(const field *which, const bs_reply *reply, bs_state *state)
{
    void *value = (char *)state + which->offset;

    if (which->kind == INTEGER)
        *(int64_t *)value = bs_reply_int(reply);
    else if (which->kind == REAL)
        *(double *)value = strtod(bs_reply_text(reply), NULL);
    else
        (void)snprintf(value, which->size, "%s", bs_reply_text(reply));
}

static void queue_field(const field *which, const bs_state *state, bs_store *store)
{
    const void *value = (const char *)state + which->offset;

    bs_redis_text(store->redis, which->name);
    if (which->kind == INTEGER)
        bs_redis_int(store->redis, *(const int64_t *)value);
    else if (which->kind == REAL)
        bs_store_real(store, *(const double *)value);
    else
        bs_redis_text(store->redis, value);
}

static void queue_fields(bs_store *store, const bs_state *state, bool published)
{
    bs_redis_text(store->redis, "version");
    bs_redis_int(store->redis, BS_STATE_VERSION);
    for (size_t i = 0; i < BS_COUNT(FIELDS); i++)
        if (FIELDS[i].is_published == published)
            queue_field(&FIELDS[i], state, store);
}

void bs_last_shape_update(bs_last_shape *shape, const bs_state *state)
{
    if (state->published.format[0])
        *shape = (bs_last_shape){state->published, state->capacity, state->error_rate};
}

bool bs_state_read(bs_store *store, bs_state *state, bs_error *err)
{
    bs_redis *redis = bs_store_command(store, 0, BS_KEY_STATE, "HMGET");

    bs_redis_text(redis, "version");
    for (size_t i = 0; i < BS_COUNT(FIELDS); i++)
        bs_redis_text(redis, FIELDS[i].name);
    if (!bs_store_run(store, err))
        return false;

    const bs_reply *values = bs_redis_reply(redis, 0);
    int64_t version = bs_reply_int(bs_reply_at(values, 0));
    if (version > BS_STATE_VERSION)
        return bs_fail(err, BS_ERR_FAILED, "upgrade this worker",
                       "the filter's state in Redis has version %" PRId64
                       ", and this bloomswap knows only %d",
                       version, BS_STATE_VERSION);
    for (size_t i = 0; i < BS_COUNT(FIELDS); i++)
        read_field(&FIELDS[i], bs_reply_at(values, i + 1), state);
    return true;
}

static bool write_fields(bs_lease *lease, const bs_state *state, bool published, bs_error *err)
{
    bs_lease_script(lease, 0, bs_lua_state_write, BS_KEYS(BS_KEY_STATE));
    queue_fields(lease->store, state, published);
    return bs_lease_run(lease, err);
}

bool bs_state_write(bs_lease *lease, const bs_state *state, bs_error *err)
{
    return write_fields(lease, state, false, err);
}

bool bs_state_mark(bs_lease *lease, bs_error *err)
{
    bs_redis_int(bs_lease_step(lease, 0, bs_lua_state_mark, BS_KEYS(BS_KEY_STATE)),
                 BS_STATE_VERSION);
    return bs_lease_run(lease, err);
}

bool bs_state_write_published(bs_lease *lease, const bs_published *published, bs_error *err)
{
    return write_fields(lease, &(bs_state){.published = *published}, true, err);
}

bool bs_state_read_list(bs_store *store, const char *name, bs_buffer *list, bs_error *err)
{
    bs_redis_text(bs_store_command(store, 0, BS_KEY_STATE, "HGET"), name);
    if (!bs_store_run(store, err))
        return false;
    bs_buffer_printf(list, "%s", bs_reply_text(bs_redis_reply(store->redis, 0)));
    return bs_buffer_ok(list, err);
}

bool bs_state_write_list(bs_lease *lease, const char *name, const char *list, bs_error *err)
{
    bs_redis_text(bs_lease_script(lease, 0, bs_lua_state_write, BS_KEYS(BS_KEY_STATE)), name);
    bs_redis_text(lease->store->redis, list);
    return bs_lease_run(lease, err);
}

void bs_state_queue_published(bs_store *store, const bs_published *published)
{
    queue_fields(store, &(bs_state){.published = *published}, true);
}
