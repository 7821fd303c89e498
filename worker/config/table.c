#include "config/table.h"

#include <ctype.h>
#include <strings.h>

#include "output/suggest.h"

static const char *kind_name(const bs_yaml_node *node)
{
    switch (node->kind) {
    case BS_YAML_LIST:
        return "a list";
    case BS_YAML_MAPPING:
        return "a mapping";
    default:
        return "a single value";
    }
}

/* Block scalars, and variables that were filled from files, end with a newline. Docker's --env-file
 * keeps the quotes around a value, and no URL begins with one. */
static const char *trim(bs_loader *loader, const char *text, bool is_url)
{
    while (isspace((unsigned char)*text))
        text++;

    size_t size = strlen(text);
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    if (is_url && size > 2 && strchr("\"'", *text) && text[size - 1] == *text)
        return bs_loader_copy(loader, text + 1, size - 2);
    return text[size] ? bs_loader_copy(loader, text, size) : text;
}

static const char *scalar_text(bs_loader *loader, const bs_setting *setting,
                               const bs_yaml_node *node)
{
    loader->in_source = setting->flags & BS_SETTING_SOURCE;

    const char *text = bs_expand(loader, node->text);
    if (!text || setting->flags & BS_SETTING_VERBATIM)
        return text;
    return trim(loader, text, setting->flags & BS_SETTING_URL);
}

static bool spells_zero(const bs_setting *setting, const char *text)
{
    if (setting->flags & BS_SETTING_AUTO)
        return strcasecmp(text, "auto") == 0;
    if (setting->flags & BS_SETTING_OFF)
        return !strcasecmp(text, "none") || !strcasecmp(text, "off") || !strcasecmp(text, "false");
    return false;
}

static bool check_size(const bs_value *value)
{
    unsigned flags = value->setting->flags;

    if (!*value->text && !(flags & BS_SETTING_EMPTY))
        return bs_reject(value->loader, 0, "give it a value, or remove the line", "%s is empty",
                         strstr(value->written, "${") ? bs_excerpt_of(value->written).text
                                                      : "the value");
    if (strlen(value->text) > (size_t)BS_CONFIG_MAX_VALUE_KIB << 10 && !(flags & BS_SETTING_LONG))
        return bs_reject(value->loader, 0, "look for a quote that is closed too late",
                         "the value is longer than %d KiB", BS_CONFIG_MAX_VALUE_KIB);
    return true;
}

static bool clear(const bs_setting *setting, void *field)
{
    memset(field, 0, setting->size);
    return true;
}

bool bs_setting_read(bs_loader *loader, const bs_setting *setting, const bs_yaml_node *node,
                     void *field)
{
    if (node->binary && !(setting->flags & BS_SETTING_BINARY))
        return bs_reject(loader, 0, "write it as text", "only key can be !!binary");
    if (node->kind == BS_YAML_NULL) {
        if (setting->flags & (BS_SETTING_OFF | BS_SETTING_NULL))
            return clear(setting, field);
        return bs_reject(loader, 0,
                         "give it a value, in quotes if it starts with # or &, or remove the line",
                         "the value is missing");
    }
    if (setting->read)
        return setting->read(loader, node, field);
    if (node->kind != BS_YAML_SCALAR)
        return bs_reject(loader, 0, "give one value, in quotes if it starts with { or [",
                         "expected a single value, and found %s", kind_name(node));

    const size_t uses = loader->unset_uses;
    const char *text = scalar_text(loader, setting, node);
    const bs_value value = {loader, setting, text, node->text, node, loader->unset_uses > uses};

    if (!text || !check_size(&value))
        return false;
    if (spells_zero(setting, text))
        return clear(setting, field);
    if (setting->parse(&value, field))
        return true;
    if (value.unset) {
        loader->skipped_values++;
        loader->error_line = 0;
    }
    return value.unset;
}

const bs_setting *bs_table_find(const bs_setting *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->name ? table : NULL;
}

static bool reject_unknown(bs_loader *loader, const bs_setting *table, const bs_yaml_entry *entry)
{
    const char *names[BS_MAX_KNOWN_WORDS + 1] = {0};

    for (size_t i = 0; i < BS_MAX_KNOWN_WORDS && table[i].name; i++)
        names[i] = table[i].name;

    /* The key may be the tail of a password, as in {password: ab,cd}, so the error does not quote
     * it. */
    if (entry->value->kind == BS_YAML_NULL
        && (entry->after_comma || !bs_suggest(entry->key, names)))
        return bs_reject(loader, entry->line,
                         "write key: value; inside { }, quote a value that holds a comma",
                         "an unknown setting with no value");

    (void)bs_reject(loader, entry->line, "put a space after the colon", "unknown setting \"%s\"",
                    entry->after_comma ? "..." : bs_excerpt_of(entry->key).text);
    if (!strchr(entry->key, ':'))
        bs_suggest_remedy(loader->err, entry->key, names);
    return false;
}

bool bs_table_read_entry(bs_loader *loader, const bs_setting *table, const bs_yaml_entry *entry,
                         void *target)
{
    const bs_setting *setting = bs_table_find(table, entry->key);

    if (!setting)
        return reject_unknown(loader, table, entry);
    if (bs_setting_read(loader, setting, entry->value, (char *)target + setting->offset))
        return true;
    bs_loader_error_at(loader, entry->line);
    bs_error_prefix(loader->err, "%s", setting->name);
    return false;
}

bool bs_table_read(bs_loader *loader, const bs_setting *table, const bs_yaml_node *mapping,
                   void *target)
{
    if (mapping->kind != BS_YAML_MAPPING && mapping->kind != BS_YAML_NULL)
        return bs_reject(loader, mapping->line,
                         "indent \"key: value\" lines under it, with a space after each colon",
                         "expected settings, and found %s", kind_name(mapping));
    for (const bs_yaml_entry *entry = mapping->entries; entry; entry = entry->next)
        if (!bs_table_read_entry(loader, table, entry, target))
            return false;
    return true;
}
