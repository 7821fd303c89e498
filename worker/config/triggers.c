/* Checks the limit on triggers for one table. Only `install` and `check` apply it, so it is not
 * part of loading a config. */
#include "capture/trigger/sql.h"
#include "config/config.h"

static bool has_trigger_on(const bs_spec *spec, const bs_source_spec *source)
{
    return bs_capture_spec_needs_install(&spec->capture)
           && strcmp(spec->source.table, source->table) == 0
           && strcmp(spec->source.postgres, source->postgres) == 0;
}

bool bs_config_check_triggers(const bs_config *config, bs_error *err)
{
    const bs_spec *const end = config->filters + config->count;

    for (const bs_spec *spec = config->filters; spec < end; spec++) {
        size_t count = 0;

        if (!bs_capture_spec_needs_install(&spec->capture) || !spec->source.table)
            continue;
        for (const bs_spec *other = spec; other < end; other++)
            count += other->source.table && has_trigger_on(other, &spec->source);
        if (count > BS_MOST_TRIGGERS)
            return bs_fail(err, BS_ERR_CONFIG, "give the others `capture: reread`",
                           "%zu filters have a trigger on table %s, and the most is %d", count,
                           spec->source.table, BS_MOST_TRIGGERS);
    }
    return true;
}
