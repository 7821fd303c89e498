#include "config/filter.h"

#include <ctype.h>

typedef struct {
    bs_loader *loader;
    const bs_yaml_node *own, *inherited; /* its own mapping, and `defaults` */
    bs_draft draft;
} filter;

static bool is_sized_in_members(const bs_format *format)
{
    return !format->exact && !format->sized_in_bits;
}

/* The line of a setting, in the filter or in `defaults`. It is 0 if the setting is in neither,
 * which puts the error on the filter's name. */
static size_t line_of(const filter *f, const char *setting)
{
    const bs_yaml_entry *entry = bs_yaml_find(f->own, setting);

    if (!entry)
        entry = bs_yaml_find(f->inherited, setting);
    return entry ? entry->line : 0;
}

bool bs_draft_read(bs_loader *loader, const bs_yaml_node *mapping, bs_draft *draft)
{
    bs_source_spec *source = &draft->spec.source;

    /* An inherited replica belongs to the inherited `postgres`, and not to this one. */
    if (bs_yaml_find(mapping, "postgres"))
        source->replica = NULL;
    if (bs_yaml_find(mapping, "query"))
        source->table = source->member = source->where = NULL;
    if (bs_yaml_find(mapping, "table"))
        source->query = NULL;
    return bs_table_read(loader, bs_filter_settings, mapping, draft);
}

static bool check_name(bs_loader *loader, const bs_yaml_entry *entry)
{
    const char *name = entry->key;
    size_t size = 0;

    while (name[size] && !iscntrl((unsigned char)name[size]))
        size++;
    if (size == 0 || name[size] || size > BS_CONFIG_MAX_NAME || name[0] == '-')
        return bs_reject(loader, entry->line, "choose a short name that does not start with -",
                         "a filter's name must be 1 to %d bytes on one line, and not look like an "
                         "option",
                         BS_CONFIG_MAX_NAME);
    if (!bs_loader_check_public(loader, entry->line, name))
        return false;
    if (strstr(name, "${"))
        return bs_reject(loader, entry->line, "put the variable in the filter's key: setting",
                         "variables are not expanded in a filter's name");
    if (entry->value->kind == BS_YAML_SCALAR && bs_table_find(bs_filter_settings, name))
        return bs_reject(loader, entry->line, "indent it under a filter's name",
                         "the setting \"%s\" stands where a filter's name should", name);
    return true;
}

static bool check_redis(const filter *f)
{
    const bs_redis_config *redis = &f->draft.spec.redis;

    return redis->url || redis->sentinel.master
           || bs_reject(f->loader, 0, "add redis: redis://HOST:6379 at the top of the file",
                        "redis is missing");
}

static bool check_source(const filter *f, const bs_source_spec *source)
{
    if (!source->postgres)
        return bs_reject(f->loader, 0,
                         "add postgres: postgresql://USER@HOST/DATABASE at the top of the file, or "
                         "postgres: \"\" to use the PG* variables",
                         "postgres is missing");
    if (source->query) {
        const char *extra = source->table    ? "table"
                            : source->member ? "member"
                            : source->where  ? "where"
                                             : NULL;

        return !extra
               || bs_reject(f->loader, line_of(f, extra),
                            "keep either query, or table with member and where",
                            "%s cannot be combined with query", extra);
    }
    if (!source->table)
        return bs_reject(f->loader, 0, "add table and member, or a query",
                         "neither table nor query is given");
    if (!source->member)
        return bs_reject(f->loader, 0,
                         "add member: with the column or expression to put in the filter",
                         "member is missing");
    return true;
}

/* Reads one item of `sources`, which inherits from its filter whatever it does not set. */
static bool read_source(const filter *f, const bs_yaml_node *node, bs_source_spec *source)
{
    static const char NAMES[] = "postgres, replica, table, member, where, query";
    bs_draft draft = f->draft;

    if (node->kind != BS_YAML_MAPPING)
        return bs_reject(f->loader, 0, "write it as in `- table: users`", "expected its settings");
    if (!bs_draft_read(f->loader, node, &draft))
        return false;
    for (const bs_yaml_entry *entry = node->entries; entry; entry = entry->next)
        if (!strstr(NAMES, entry->key))
            return bs_reject(f->loader, entry->line, "set it on the filter itself",
                             "%s is not among a source's settings: %s", entry->key, NAMES);
    *source = draft.spec.source;
    if (bs_yaml_find(node, "where") && source->where && strcasecmp(source->where, "none") == 0)
        source->where = NULL;
    return f->loader->skipped_values > 0 || check_source(f, source);
}

/* Without `sources`, the filter's own settings describe its only source. */
static bool read_sources(filter *f)
{
    const bs_yaml_node *list = f->draft.sources;
    size_t count = 0;

    if (!list)
        return f->loader->skipped_values > 0 || check_source(f, &f->draft.spec.source);

    bs_source_spec *sources = bs_loader_alloc(f->loader, list->count, sizeof *sources);
    if (!sources)
        return false;
    for (const bs_yaml_entry *item = list->entries; item; item = item->next, count++) {
        if (!read_source(f, item->value, &sources[count])) {
            bs_loader_error_at(f->loader, item->line);
            bs_error_prefix(f->loader->err, "source %zu", count + 1);
            return false;
        }
        sources[count].next = item->next ? &sources[count + 1] : NULL;
    }
    f->draft.spec.source = sources[0];
    return true;
}

/* Handles the settings that the filter's format does not have. On the filter itself, one is an
 * error: it suggests a forgotten `format`, and a filter in the wrong format is useless to its
 * readers. In `defaults` it is meant for other filters, and is dropped. */
static bool drop_other_formats_settings(filter *f)
{
    const bs_format *format = f->draft.spec.format;
    /* The settings that only some formats have. */
    const struct {
        const char *name;
        bool applies;
        const char *formats;
    } format_settings[] = {
        {"codec", format->has_codec, "redisson"},
        {"type", format->typed, "redisson or guava"},
        {"strategy", format->has_funnel, "guava"},
        {"funnel", format->has_funnel, "guava"},
        {"monitor", format != &bs_format_native,
         "a foreign one: native has capture: journal, which misses no add"},
        {"shards", bs_storage_of(format)->sharded, "native"},
        {"bits", format->sized_in_bits, "gozero"},
        {"capacity", is_sized_in_members(format), "one that is sized by it, such as native"},
        {"error_rate", is_sized_in_members(format), "one that is sized by it, such as native"},
        {"headroom", is_sized_in_members(format), "one that is sized by it, such as native"},
    };

    for (size_t i = 0; i < BS_COUNT(format_settings); i++) {
        const char *name = format_settings[i].name;
        const bs_yaml_entry *own = bs_yaml_find(f->own, name);
        const bs_setting *setting = bs_table_find(bs_filter_settings, name);

        if (format_settings[i].applies)
            continue;
        if (own) {
            (void)bs_reject(f->loader, own->line, "", "%s does not apply to format %s", name,
                            format->name);
            bs_error_remedy(f->loader->err, "remove it, or set format to %s",
                            format_settings[i].formats);
            return false;
        }
        memset((char *)&f->draft + setting->offset, 0, setting->size);
    }
    return true;
}

static bool check_format(const filter *f)
{
    const bs_spec *spec = &f->draft.spec;
    const bs_format *format = spec->format;

    if (format->has_codec && spec->encoding.codec == BS_CODEC_UNSET)
        return bs_reject(f->loader, 0,
                         "add the application's codec; Redisson's own default is codec: kryo5",
                         "format %s needs codec, which Redis does not record", format->name);
    if (format->sized_in_bits && spec->bits == 0)
        return bs_reject(f->loader, 0, "copy the number from the application's bloom.New",
                         "format %s needs bits, which Redis does not record", format->name);
    if (is_sized_in_members(format) && format->fixed_shape && !bs_storage_of(format)->name_config
        && (spec->capacity == 0 || spec->error_rate == 0))
        return bs_reject(f->loader, 0, "copy both numbers from the application's code",
                         "format %s needs capacity and error_rate, which Redis does not record",
                         format->name);
    return true;
}

static bool serves_one_table(const bs_capture_kind *kind)
{
    return kind->rows && (kind->rows->needs_install || kind->rows->needs_column);
}

static bool check_capture(const filter *f)
{
    static const char choices[] =
        "set capture to trigger, to reread, to {column: NAME}, or to none for a set that stands "
        "still during a rebuild";
    const bs_spec *spec = &f->draft.spec;
    const bs_capture_kind *kind = spec->capture.kind;
    size_t line = line_of(f, "capture");

    if (kind->adds && strcmp(kind->adds->storage, spec->format->storage) != 0)
        return bs_reject(
            f->loader, line, choices,
            line ? "capture: journal needs format native: %s clients keep no journal"
                 : "format %s needs capture, or members added during a rebuild are lost",
            spec->format->name);
    if (serves_one_table(kind) && spec->source.next)
        return bs_reject(f->loader, line, BS_SEVERAL_TABLES_REMEDY,
                         "capture: %s serves only one table, and there are several sources",
                         kind->name);
    if (bs_capture_spec_needs_install(&spec->capture) && !spec->source.table)
        return bs_reject(f->loader, line, "use table, member and where, or capture: reread",
                         "capture: %s needs a table to put the trigger on, not a query",
                         kind->name);
    if (spec->capture.monitor && !kind->rows)
        return bs_reject(
            f->loader, line_of(f, "monitor"),
            "set capture to trigger, to reread or to {column: NAME}, or monitor: false",
            "monitor watches only the swap, and with capture: %s the earlier adds would be lost",
            kind->name);
    return true;
}

static bool check_follow(const filter *f)
{
    const bs_spec *spec = &f->draft.spec;

    if (spec->follow_ms == 0)
        return true;
    if (!bs_storage_of(spec->format)->has_bits)
        return bs_reject(f->loader, line_of(f, "follow"), "set follow: off, and use a schedule",
                         "follow clears single bits, which format %s has no command for",
                         spec->format->name);
    if (spec->source.next)
        return bs_reject(f->loader, line_of(f, "follow"), BS_SEVERAL_TABLES_REMEDY,
                         "follow serves only one table, and there are several sources");
    if (!spec->capture.kind->rows || !spec->capture.kind->rows->stream)
        return bs_reject(f->loader, line_of(f, "follow"), "set capture: trigger, or follow: off",
                         "follow needs capture: trigger, since no other capture sees deletes");
    if (spec->capture.monitor)
        return bs_reject(f->loader, line_of(f, "monitor"), "set monitor: false, or follow: off",
                         "follow clears bits at any time, and monitor watches only the swap");
    if (!bs_capture_spec_fence(&spec->capture))
        return bs_reject(f->loader, line_of(f, "max_pause"), "remove max_pause, or set follow: off",
                         "follow clears bits only while writers are held, which max_pause: 0s "
                         "forbids");
    return true;
}

static bool make_schedule(filter *f)
{
    bs_draft *draft = &f->draft;

    if (!draft->schedule)
        return true;

    bs_schedule *schedule = bs_loader_alloc(f->loader, 1, sizeof *schedule);
    draft->spec.schedule = schedule;
    return schedule
           && bs_schedule_parse(draft->schedule, draft->timezone, schedule, f->loader->err);
}

static bool check_together(filter *f)
{
    return check_redis(f) && drop_other_formats_settings(f) && check_format(f) && check_capture(f)
           && check_follow(f) && make_schedule(f);
}

bool bs_filter_read(bs_loader *loader, const bs_defaults *defaults, const bs_yaml_entry *entry,
                    bs_spec *spec)
{
    filter f = {loader, entry->value, defaults->node, defaults->draft};

    if (!check_name(loader, entry))
        return false;

    loader->skipped_values = defaults->skipped_values;
    if (!bs_draft_read(loader, f.own, &f.draft) || !read_sources(&f)
        || (loader->skipped_values == 0 && !check_together(&f))) {
        bs_loader_error_at(loader, entry->line);
        bs_error_prefix(loader->err, "filter %s", entry->key);
        return false;
    }
    *spec = f.draft.spec;
    spec->name = entry->key;
    if (!spec->key.data)
        spec->key = bs_text(spec->name);
    spec->redis_settings = bs_connection_settings(&spec->redis);
    spec->source.captured = spec->capture.kind->adds || spec->capture.kind->rows;
    spec->source.one_table = serves_one_table(spec->capture.kind);
    spec->source.one_type = spec->format->typed && spec->encoding.type == BS_TYPE_UNSET;
    /* With `capture: none` the user promises that the set does not change, so there is nothing to
     * recheck. */
    if (!spec->source.captured)
        spec->recheck_ms = 0;
    spec->capture.filter = spec->name;
    spec->capture.removals = spec->follow_ms > 0;
    spec->capture.stall_ms = spec->lease_ms;
    /* Settling may go on past `timeout`, so the capture must last longer than that. */
    spec->capture.longest_ms =
        2 * spec->timeout_ms + spec->capture.grace_ms + spec->capture.max_wait_ms;
    return true;
}
