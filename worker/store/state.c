#include "store/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "embedded/lua.h"
#include "native/keys.h"

typedef struct {
    const char *name;
    enum { INTEGER, REAL, TEXT } kind;
    size_t offset, size;
} field;

#define FIELD_AT(name, member, kind)                                                               \
    {                                                                                              \
        name, kind, offsetof(bs_state, member), sizeof((bs_state){0}.member)                       \
    }
#define FIELD(name, kind) FIELD_AT(#name, name, kind)
#define IMPRINT(name, kind) FIELD_AT(#name, imprint.name, kind)

/* The names are stored: docs/formats.md lists them. */
static const field FIELDS[] = {
    FIELD(generation, INTEGER), FIELD(unsettled, INTEGER),
    FIELD(started_ms, INTEGER), FIELD(finished_ms, INTEGER),
    FIELD(rows, INTEGER),       FIELD(bytes, INTEGER),
    FIELD(capacity, INTEGER),   FIELD(error_rate, REAL),
    FIELD(settings, INTEGER),   FIELD(servers, INTEGER),
    FIELD(type, TEXT),          FIELD(failures, INTEGER),
    FIELD(failed_ms, INTEGER),  FIELD(failed_settings, INTEGER),
    FIELD(error, TEXT),         FIELD(remedy, TEXT),
    IMPRINT(format, TEXT),      IMPRINT(bits, INTEGER),
    IMPRINT(hashes, INTEGER),   IMPRINT(items, INTEGER),
    IMPRINT(witnesses, TEXT),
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

static void queue_field(const field *which, const bs_state *state, bs_redis *redis)
{
    const void *value = (const char *)state + which->offset;
    char real[32];

    bs_redis_text(redis, which->name);
    if (which->kind == INTEGER) {
        bs_redis_int(redis, *(const int64_t *)value);
    } else if (which->kind == REAL) {
        (void)snprintf(real, sizeof real, "%.15g", *(const double *)value);
        bs_redis_text(redis, real);
    } else {
        bs_redis_text(redis, value);
    }
}

static void queue_fields(bs_redis *redis, const bs_state *state, bool imprint)
{
    bs_redis_text(redis, "version");
    bs_redis_int(redis, BS_STATE_VERSION);
    for (size_t i = 0; i < BS_COUNT(FIELDS); i++)
        if ((FIELDS[i].offset >= offsetof(bs_state, imprint)) == imprint)
            queue_field(&FIELDS[i], state, redis);
}

bool bs_state_read(bs_redis *redis, const char *key, bs_state *state, bs_error *err)
{
    bs_buffer name = {0};

    bs_key_helper(key, "state", &name);
    if (!bs_buffer_ok(&name, err))
        return false;
    bs_redis_command(redis, name.data, "HMGET");
    bs_redis_text(redis, name.data);
    bs_buffer_free(&name);
    bs_redis_text(redis, "version");
    for (size_t i = 0; i < BS_COUNT(FIELDS); i++)
        bs_redis_text(redis, FIELDS[i].name);
    if (!bs_redis_run(redis, err))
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

static bool write_fields(bs_lease *lease, const bs_state *state, bool imprint, bs_error *err)
{
    bs_redis *redis = bs_lease_redis(lease);
    bs_buffer name = {0};

    bs_key_helper(bs_lease_key(lease, 0, BS_KEY_LIVE), "state", &name);
    if (!bs_buffer_ok(&name, err))
        return false;
    bs_lease_script(lease, 0, bs_lua_state_write, BS_KEYS(name.data));
    bs_buffer_free(&name);
    queue_fields(redis, state, imprint);
    return bs_lease_run(lease, err);
}

bool bs_state_write(bs_lease *lease, const bs_state *state, bs_error *err)
{
    return write_fields(lease, state, false, err);
}

bool bs_state_write_imprint(bs_lease *lease, const bs_state *state, bs_error *err)
{
    return write_fields(lease, state, true, err);
}

void bs_state_queue_imprint(bs_redis *redis, const bs_imprint *imprint)
{
    queue_fields(redis, &(bs_state){.imprint = *imprint}, true);
}
