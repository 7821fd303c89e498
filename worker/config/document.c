/* The top level of the file, and the config that it becomes. */
#include <stdlib.h>

#include "config/filter.h"
#include "config/servers.h"
#include "config/value.h"
#include "output/suggest.h"
#include "postgres/dsn.h"
#include "schedule/zone.h"

enum { DEFAULT_CONCURRENCY = 8 };

typedef struct {
    bs_config config;
    bs_defaults defaults;
    const bs_yaml_node *filters;
} document;

static bool parse_version(const bs_value *value, void *field)
{
    (void)field;
    return strcmp(value->text, "1") == 0
           || bs_value_reject(value, "not a version that this bloomswap reads",
                              "write version: 1, or upgrade bloomswap");
}

/* Only stores the section's node. The section is read later, once everything that it inherits is
 * known. */
static bool defer_node(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    (void)loader;
    *(const bs_yaml_node **)field = node;
    return true;
}

#define FIELD(member) BS_FIELD(document, member)
#define SHARED(member) FIELD(defaults.draft.spec.member)

static const bs_setting top_settings[] = {
    {"version", .parse = parse_version},
    {"postgres", SHARED(source.postgres), BS_POSTGRES_SETTING(BS_SETTING_EMPTY)},
    {"replica", SHARED(source.replica), BS_POSTGRES_SETTING(BS_SETTING_OFF)},
    {"redis", SHARED(redis), .read = bs_read_redis},
    {"defaults", FIELD(defaults.node), .read = defer_node, .flags = BS_SETTING_NULL},
    {"filters", FIELD(filters), .read = defer_node, .flags = BS_SETTING_NULL},
    {"concurrency", FIELD(config.concurrency), .parse = bs_parse_count, .least = 1,
     .most = BS_CONFIG_MAX_FILTERS},
    {"listen", FIELD(config.listen), .parse = bs_parse_listen, .flags = BS_SETTING_OFF},
    {0},
};

static bool read_top_entry(bs_loader *loader, const bs_yaml_entry *entry, document *doc)
{
    if (strncmp(entry->key, "x-", 2) == 0)
        return true;
    if (!bs_table_find(top_settings, entry->key) && bs_table_find(bs_filter_settings, entry->key))
        return bs_reject(loader, entry->line, "indent it under a filter, or under defaults",
                         "%s is a filter's setting, and stands at the top level", entry->key);
    if (bs_table_read_entry(loader, top_settings, entry, doc))
        return true;
    if (!bs_table_find(top_settings, entry->key)
        && (bs_yaml_find(entry->value, "table") || bs_yaml_find(entry->value, "query")))
        bs_error_remedy(loader->err, "indent a filter under \"filters:\"; start the name with x- "
                                     "if it only holds an anchor");
    return false;
}

static bool read_top(bs_loader *loader, const bs_yaml_node *root, document *doc)
{
    if (root->kind != BS_YAML_MAPPING)
        return bs_reject(loader, root->line,
                         "start with postgres:, redis: and filters:, as in config/bloomswap.yaml",
                         root->kind == BS_YAML_NULL ? "the file is empty"
                                                    : "expected \"key: value\" lines");
    for (const bs_yaml_entry *entry = root->entries; entry; entry = entry->next)
        if (!read_top_entry(loader, entry, doc))
            return false;
    return true;
}

static bool read_defaults(bs_loader *loader, bs_defaults *defaults)
{
    loader->skipped_values = 0;
    if (defaults->node && !bs_draft_read(loader, defaults->node, &defaults->draft)) {
        bs_error_prefix(loader->err, "defaults");
        return false;
    }
    defaults->skipped_values = loader->skipped_values;
    return true;
}

static void mark_monitored_servers(bs_spec *specs, size_t count)
{
    for (const bs_spec *monitored = specs; monitored < specs + count; monitored++) {
        if (!monitored->capture.monitor || monitored->meets_monitors)
            continue;
        for (size_t i = 0; i < count; i++)
            specs[i].meets_monitors |= specs[i].redis_settings == monitored->redis_settings;
    }
}

static bool count_filters_on_servers(bs_loader *loader, bs_spec *specs, size_t count)
{
    uint64_t *servers = bs_loader_alloc(loader, count, sizeof *servers);

    for (size_t i = 0; servers && i < count; i++)
        servers[i] = specs[i].source.postgres && specs[i].recheck_ms > 0
                         ? bs_postgres_dsn_digest(specs[i].source.postgres, false) | 1
                         : 0;
    for (size_t i = 0; servers && i < count; i++) {
        if (i > 0 && servers[i] == servers[i - 1]) {
            specs[i].filters_on_server = specs[i - 1].filters_on_server;
            continue;
        }
        for (size_t other = 0; other < count; other++)
            specs[i].filters_on_server += servers[other] == servers[i];
    }
    return servers != NULL;
}

static bool list_unset(bs_loader *loader, bs_spec *specs, size_t count)
{
    const bs_buffer *names = &loader->unset_names;
    const char *unset = names->size > 0 ? bs_loader_copy(loader, names->data, names->size) : NULL;

    for (size_t i = 0; i < count; i++)
        specs[i].unset = unset;
    return names->size == 0 || unset;
}

static bool read_filters(bs_loader *loader, const bs_yaml_node *root, document *doc)
{
    static const char remedy[] = "under filters:, write each filter's name and a colon, and indent "
                                 "its settings below";
    const bs_yaml_entry *section = bs_yaml_find(root, "filters");
    size_t line = section ? section->line : root->line;
    const bs_yaml_node *filters = doc->filters;

    if (filters && filters->kind != BS_YAML_MAPPING)
        return bs_reject(loader, line, remedy, "filters is not a mapping of names to settings");
    if (!filters || filters->count == 0)
        return bs_reject(loader, line, remedy, "there are no filters");
    if (filters->count > BS_CONFIG_MAX_FILTERS)
        return bs_reject(loader, line, "split them between several files and workers",
                         "there are more than %d filters", BS_CONFIG_MAX_FILTERS);

    bs_spec *specs = bs_loader_alloc(loader, filters->count, sizeof *specs);
    if (!specs)
        return false;
    doc->config.filters = specs;
    for (const bs_yaml_entry *entry = filters->entries; entry; entry = entry->next)
        if (!bs_filter_read(loader, &doc->defaults, entry, &specs[doc->config.count++]))
            return false;
    mark_monitored_servers(specs, filters->count);
    return count_filters_on_servers(loader, specs, filters->count)
           && bs_key_conflicts_check(loader, filters, specs)
           && list_unset(loader, specs, filters->count);
}

static bool read_document(bs_loader *loader, bs_bytes text, document *doc)
{
    if (text.size > (size_t)BS_CONFIG_MAX_FILE_MIB << 20)
        return bs_reject(loader, 0, "check that this is the config; if it is, split it",
                         "the file is larger than %d MiB", BS_CONFIG_MAX_FILE_MIB);

    const bs_yaml_node *root = bs_yaml_parse(loader, text);
    return root && read_top(loader, root, doc) && read_defaults(loader, &doc->defaults)
           && read_filters(loader, root, doc);
}

bs_config *bs_config_parse(const char *path, bs_bytes text, bs_unset_rule rule, bs_error *err)
{
    bs_loader loader = {.err = err, .rule = rule};
    document doc = {.config.concurrency = DEFAULT_CONCURRENCY,
                    .defaults.draft = bs_draft_defaults()};

    /* Even if nothing is scheduled yet: a reload may add a schedule when threads are running. */
    bs_zone_setup();

    bs_config *config = bs_loader_alloc(&loader, 1, sizeof *config);
    doc.config.path = bs_loader_copy(&loader, path, strlen(path));

    const bool ok = config && doc.config.path && read_document(&loader, text, &doc);
    bs_index_free(&loader.unset);
    bs_buffer_free(&loader.unset_names);
    if (ok) {
        *config = doc.config;
        config->memory = loader.memory;
        return config;
    }

    if (*path && loader.error_line)
        bs_error_prefix(err, "%s:%zu", path, loader.error_line);
    else if (*path)
        bs_error_prefix(err, "%s", path);
    bs_config_memory_free(loader.memory);
    return NULL;
}

void bs_config_free(bs_config *config)
{
    if (config)
        bs_config_memory_free(config->memory);
}

bool bs_words_have(const bs_words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++) {
        if (strcmp(words->items[i], word) == 0)
            return true;
    }
    return false;
}

bool bs_words_select(const bs_words *names, const bs_spec *spec)
{
    return names->count == 0 || bs_words_have(names, spec->name);
}

const bs_spec *bs_config_find(const bs_config *config, const char *name, bs_error *err)
{
    for (size_t i = 0; i < config->count; i++)
        if (strcmp(config->filters[i].name, name) == 0)
            return &config->filters[i];

    const char **names = bs_alloc(config->count + 1, sizeof *names, err);
    if (!names)
        return NULL;
    for (size_t i = 0; i < config->count; i++)
        names[i] = config->filters[i].name;
    bs_error_set(err, BS_ERR_CONFIG, "", "%s has no filter named \"%s\"", config->path, name);
    bs_suggest_remedy(err, name, names);
    free(names);
    return NULL;
}
