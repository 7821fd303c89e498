/* Environment variables in values: ${NAME}, ${NAME:-fallback}, and $${ for a literal ${. */
#include <ctype.h>
#include <stdlib.h>

#include "config/loader.h"
#include "schedule/zone.h"

static const char *variable(const char *name)
{
    return strcmp(name, "TZ") == 0 ? bs_zone_inherited() : getenv(name);
}

static size_t name_size(const char *text)
{
    size_t size = 0;

    while (isalnum((unsigned char)text[size]) || text[size] == '_')
        size++;
    return isdigit((unsigned char)text[0]) ? 0 : size;
}

/* Whether the next } has no "${" of its own. */
static bool has_stray_brace(const char *text)
{
    const char *brace = strchr(text, '}');

    return brace && !memmem(text, (size_t)(brace - text), "${", 2);
}

static bool leave_unset(bs_loader *loader, const char *name, bs_buffer *out)
{
    bs_buffer *list = &loader->unset_names;

    loader->unset_uses++;
    bs_buffer_printf(out, "${%s}", name);
    if (bs_index_get(&loader->unset, bs_text(name)))
        return true;
    bs_buffer_printf(list, "%s%s", list->size > 0 ? ", " : "", name);
    return bs_buffer_ok(list, loader->err)
           && bs_index_put(&loader->unset, bs_text(name), list, loader->err);
}

/* `at` points just past a "${", and is moved past the "}". */
static bool substitute(bs_loader *loader, const char **at, bs_buffer *out)
{
    char name[BS_CONFIG_MAX_NAME + 1] = "";
    size_t size = name_size(*at);
    const char *rest = *at + size;
    const char *fallback = strncmp(rest, ":-", 2) == 0 ? rest + 2 : NULL;
    const char *end = fallback ? fallback + strcspn(fallback, "{}") : rest;

    if (size == 0 || size >= sizeof name || *end != '}')
        return bs_reject(loader, 0, "write ${NAME} or ${NAME:-fallback}, or $${ for a literal ${",
                         "a \"${\" does not start a variable");
    /* The rest of the password would be joined to the variable's value. */
    if (fallback && bs_is_address((bs_bytes){(const uint8_t *)fallback, (size_t)(end - fallback)})
        && has_stray_brace(end + 1))
        return bs_reject(loader, 0, "write it as %7D in a URL, or put the password in a variable",
                         "a } inside the address ends the variable's fallback too soon");
    memcpy(name, *at, size);
    *at = end + 1;

    const char *value = variable(name);
    if (fallback && (!value || !*value)) {
        bs_buffer_append(out, fallback, (size_t)(end - fallback));
        return true;
    }
    if (!value
        && (loader->rule == BS_UNSET_IS_LISTED
            || (loader->rule == BS_UNSET_ONLY_IN_SOURCES && loader->in_source)))
        return leave_unset(loader, name, out);
    if (!value)
        return bs_reject(loader, 0,
                         "set it (cron and systemd do not read your shell's profile), or give a "
                         "fallback with ${NAME:-fallback}",
                         "the environment variable %s is not set", name);

    loader->text_bytes += strlen(value);
    if (loader->text_bytes > (size_t)BS_CONFIG_MAX_TEXT_MIB << 20)
        return bs_reject(loader, 0, "use fewer or shorter variables",
                         "with its variables written out, the file is larger than %d MiB",
                         BS_CONFIG_MAX_TEXT_MIB);
    bs_buffer_append(out, value, strlen(value));
    return true;
}

static bool expand_into(bs_loader *loader, const char *at, bs_buffer *out)
{
    while (*at) {
        if (strncmp(at, "$${", 3) == 0) {
            bs_buffer_append(out, "${", 2);
            at += 3;
        } else if (strncmp(at, "${", 2) == 0) {
            at += 2;
            if (!substitute(loader, &at, out))
                return false;
        } else {
            bs_buffer_append(out, at++, 1);
        }
    }
    return bs_buffer_ok(out, loader->err);
}

const char *bs_expand(bs_loader *loader, const char *text)
{
    BS_SCOPED(bs_buffer) out = {0};

    if (!strstr(text, "${"))
        return text;
    return expand_into(loader, text, &out) ? bs_loader_copy(loader, bs_buffer_text(&out), out.size)
                                           : NULL;
}
