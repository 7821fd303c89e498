#include "rebuild/check.h"

#include "rebuild/survey.h"
#include "source/source.h"

static bool check_redis(const bs_spec *spec, bs_error *err)
{
    bs_redis *redis = bs_redis_new(&spec->redis, err);
    bs_survey survey;
    bool ok = redis && bs_survey_read(redis, spec, 1, &survey, err)
              && (spec->allow & 1U << BS_GUARD_OVERWRITE
                  || bs_guard_overwrite(&survey.live, spec->format, err));

    bs_redis_free(redis);
    return ok;
}

static bool check_postgres(const bs_spec *spec, const bs_watch *watch, bs_error *err)
{
    bs_source *source = bs_source_open(&spec->source, (bs_source_options){0}, watch, err);

    bs_source_close(source);
    return source != NULL;
}

void bs_check(const bs_spec *spec, const bs_watch *watch, bs_check_finding *found, void *context)
{
    bs_error err;

    found(context, "redis", check_redis(spec, &err) ? NULL : &err);
    found(context, "postgres", check_postgres(spec, watch, &err) ? NULL : &err);
}
