#include "adopt/yaml_writer.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/text.h"
#include "runtime/base64.h"
#include "runtime/utf8.h"

enum { LONGEST_NAME = 64, COMMENT_WIDTH = 92 };

void bs_yaml_write_name(bs_buffer *out, bs_bytes after)
{
    char name[LONGEST_NAME + 1] = "", line[sizeof name + 32];
    size_t size = 0;

    /* A RedisTemplate's key starts with Java's header. */
    for (size_t i = memchr(after.data, 0, after.size) ? 7 : 0;
         i < after.size && size < LONGEST_NAME; i++) {
        if (isalnum(after.data[i]))
            name[size++] = (char)tolower(after.data[i]);
        else if (size > 0 && name[size - 1] != '_')
            name[size++] = '_';
    }
    /* A name that has reached the limit loses its last word, which may have been cut. */
    char *last = strrchr(name, '_');
    if (last && (size == LONGEST_NAME || !last[1]))
        *last = '\0';
    (void)snprintf(line, sizeof line, "\n  %s:\n", size > 0 ? name : "filter");
    for (unsigned number = 2; strstr(bs_buffer_text(out), line); number++)
        (void)snprintf(line, sizeof line, "\n  %s_%u:\n", size > 0 ? name : "filter", number);
    bs_buffer_printf(out, "%s", line);
}

static bool is_plain(const char *text)
{
    static const char others[] = "_.:-";
    const size_t size = strlen(text);

    for (size_t i = 0; i < size; i++)
        if (!isalnum((unsigned char)text[i])
            && (i == 0 || i == size - 1 || !strchr(others, text[i])))
            return false;
    return strcasecmp(text, "null") != 0;
}

/* YAML's single quotes keep SQL readable, and only its double quotes have escapes. */
static void write_quoted(bs_buffer *out, const char *text)
{
    BS_SCOPED(bs_buffer) shown = {0};

    bs_text_printable(&shown, text);

    const bool escapes =
        strcmp(bs_buffer_text(&shown), text) != 0 || (strchr(text, '\'') && !strpbrk(text, "\"\\"));
    bs_buffer_printf(out, escapes ? "\"" : "'");
    for (size_t size = 0; *text; text += size ? size : 1) {
        uint32_t code;

        size = bs_utf8_read(bs_text(text), &code);
        if (strncmp(text, "${", 2) == 0)
            bs_buffer_printf(out, "$$");
        else if (escapes && (code < ' ' || code > '~' || code == '"' || code == '\\'))
            bs_buffer_printf(out, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
        else if (!escapes && code == '\'')
            bs_buffer_printf(out, "''");
        else
            bs_buffer_append(out, text, size);
    }
    bs_buffer_printf(out, escapes ? "\"" : "'");
}

void bs_yaml_write_text(bs_buffer *out, const char *setting, const char *value)
{
    bs_buffer_printf(out, "    %s: ", setting);
    if (is_plain(value))
        bs_buffer_printf(out, "%s", value);
    else
        write_quoted(out, value);
    bs_buffer_printf(out, "\n");
}

void bs_yaml_write_key(bs_buffer *out, bs_bytes key)
{
    BS_SCOPED(bs_buffer) text = {0}, shown = {0};

    bs_buffer_append(&text, key.data, key.size);
    bs_text_printable(&shown, bs_buffer_text(&text));
    if (bs_bytes_equal(bs_buffer_bytes(&shown), key)) {
        bs_yaml_write_text(out, "key", bs_buffer_text(&text));
    } else {
        bs_buffer_printf(out, "    key: !!binary ");
        bs_base64_write(key, out);
        bs_buffer_printf(out, "\n");
    }
}

void bs_yaml_write_number(bs_buffer *out, const char *setting, double value)
{
    char text[32];

    /* The last bit of an error rate can change a filter's size, so the number must read back
     * exactly. */
    (void)snprintf(text, sizeof text, "%.15g", value);
    bs_buffer_printf(out, strtod(text, NULL) == value ? "    %s: %.15g\n" : "    %s: %.17g\n",
                     setting, value);
}

void bs_yaml_write_item(bs_buffer *out, const char *settings)
{
    const char *indent = "      - ";

    for (const char *end; (end = strchr(settings, '\n')); settings = end + 1) {
        settings += strspn(settings, " ");
        bs_buffer_printf(out, "%s%.*s\n", indent, (int)(end - settings), settings);
        indent = "        ";
    }
}

void bs_yaml_write_comment(bs_buffer *out, const char *format, ...)
{
    char text[2 * BS_ERROR_TEXT];
    BS_SCOPED(bs_buffer) shown = {0};
    va_list args;

    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    bs_text_printable(&shown, text);
    for (const char *rest = bs_buffer_text(&shown); *rest; rest += strspn(rest, " ")) {
        const char *space = strlen(rest) > COMMENT_WIDTH ? memrchr(rest, ' ', COMMENT_WIDTH) : NULL;
        const size_t size = space ? (size_t)(space - rest) : strlen(rest);

        bs_buffer_printf(out, "    # %.*s\n", (int)size, rest);
        rest += size;
    }
}
