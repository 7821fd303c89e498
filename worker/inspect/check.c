#include "inspect/check.h"

#include "capture/capture.h"
#include "inspect/preflight.h"
#include "rebuild/survey.h"
#include "store/access.h"

typedef struct {
    const bs_spec *spec;
    bs_waiter *waiter;
    bs_check_finding *found;
    void *context;
} checker;

static bool report(const checker *self, const char *subject, bool ok, const bs_error *err)
{
    self->found(self->context, subject, ok ? NULL : err);
    return ok;
}

static bool report_gap(const checker *self, const bs_buffer *gap, const char *what,
                       const char *remedy)
{
    bs_error err;

    return gap->size == 0
           || report(self, "redis", bs_fail(&err, BS_ERR_FAILED, remedy, "%s %s", what, gap->data),
                     &err);
}

static bool report_gaps(const checker *self, const bs_access_gaps *gaps)
{
    const bool module = self->spec->format->storage == BS_STORAGE_MODULE;
    const bool commands = report_gap(self, &gaps->denied, "the Redis user may not run",
                                     "allow each with ACL SETUSER USER +COMMAND");
    const bool keys = report_gap(self, &gaps->keys, "the Redis user may not read and write",
                                 "allow each with ACL SETUSER USER ~PATTERN");
    const bool known = report_gap(
        self, &gaps->unknown, "this Redis has no command",
        module ? "use a server with BF.*, such as Redis 8, or `format: native`, which needs none"
               : "use Redis 6.2 or later, or Valkey, with these commands enabled");

    return commands && keys && known;
}

static bool check_redis(const checker *self, bs_redis *redis, bs_survey *survey)
{
    const bs_spec *spec = self->spec;
    const uint32_t shards = spec->shards ? spec->shards : 1;
    bs_access_gaps gaps = {0};
    bs_error err, unread;

    /* A survey that is denied names one command; the probe names them all. */
    const bool surveyed = bs_survey_read(redis, spec, shards, survey, &unread);
    if (!surveyed && unread.kind == BS_ERR_CONNECTION)
        return report(self, "redis", false, &unread);

    const bs_access_needs needs = {
        .key = spec->key,
        .storage = spec->format->storage,
        .shards = survey->live.shape.shards ? survey->live.shape.shards : shards,
        .journal = spec->capture.kind == BS_CAPTURE_JOURNAL,
        .deadline = spec->capture.kind == BS_CAPTURE_TRIGGER,
    };
    const bool probed = bs_access_probe(redis, &needs, &gaps, &err);
    const bool allowed = report_gaps(self, &gaps);

    if (surveyed && gaps.cannot_wait && survey->nodes.of_shard[0].replicas > 0)
        bs_context_log(self->waiter->context, BS_WARNING,
                       "Redis refuses WAIT, so an upload cannot pace itself by the replicas; "
                       "allow it, or set `upload_rate`");
    bs_access_gaps_free(&gaps);
    if (!probed)
        return report(self, "redis", false, &err);
    return allowed && report(self, "redis", surveyed, &unread);
}

/* Returns whether the source is usable, whatever the capture lacks. */
static bool check_postgres(const checker *self)
{
    const bs_spec *spec = self->spec;
    bs_error err;
    bs_source *source = bs_source_open(&spec->source, bs_capture_source_options(&spec->capture),
                                       self->waiter, &err);

    if (!report(self, "postgres", source && bs_source_await_replication(source, &err), &err)) {
        bs_source_close(source);
        return false;
    }

    const bs_capture_setup setup = {
        .name = spec->name,
        .spec = &spec->capture,
        .removals = spec->follow_ms > 0,
        .source = source,
        .waiter = self->waiter,
        .stall_ms = spec->lease_ms,
    };
    bs_capture *capture = bs_capture_new(&setup, &err);
    (void)report(self, "capture", capture && bs_capture_check(capture, &err), &err);
    bs_capture_free(capture);
    bs_source_close(source);
    return true;
}

static void check_guards(const checker *self)
{
    static const bs_guard BEFORE_THE_SCAN[] = {BS_GUARD_OVERWRITE, BS_GUARD_RESIZE,
                                               BS_GUARD_ENCODING, BS_GUARD_MEMORY};
    bs_spec one_guard = *self->spec;
    bs_error first, err;

    if (report(self, "guards", bs_preflight(self->spec, self->waiter, &first), &first)
        || first.kind != BS_ERR_REFUSED)
        return;

    /* A preflight tells only of its first refusal. Whose that was shows in its remedy. */
    for (size_t i = 0; i < BS_COUNT(BEFORE_THE_SCAN); i++) {
        one_guard.allow = self->spec->allow | ~(1U << BEFORE_THE_SCAN[i]);
        if (!bs_preflight(&one_guard, NULL, &err) && strcmp(err.remedy, first.remedy) != 0)
            (void)report(self, "guards", false, &err);
    }
}

void bs_check(const bs_spec *spec, bs_observer observer, bs_check_finding *found, void *context)
{
    const checker self = {spec, &(bs_waiter){.context = &(bs_context){.observer = observer}}, found,
                          context};
    bs_survey survey = {0};
    bs_error err;
    bs_redis *redis = bs_redis_new(&spec->redis, &err);
    const bool redis_ok =
        redis ? check_redis(&self, redis, &survey) : report(&self, "redis", false, &err);
    const bool postgres_ok = check_postgres(&self);

    bs_redis_free(redis);
    if (redis_ok && postgres_ok)
        check_guards(&self);
    else if (redis_ok && !(spec->allow & 1U << BS_GUARD_OVERWRITE)
             && !bs_guard_overwrite(&survey.live, spec->format, &err))
        (void)report(&self, "guards", false, &err);
}
