#include "config/comment.h"

#include <ctype.h>

#include "runtime/utf8.h"

/* Returns the size of the character at `at`, or 0 where libyaml too will give up. */
static size_t read_character(bs_bytes text, size_t at, uint32_t *point)
{
    const uint8_t *from = text.data + at;

    if (text.data[0] < 0xfe)
        return bs_utf8_read((bs_bytes){from, text.size - at}, point);
    if (text.size - at < 2)
        return 0;
    *point = (uint32_t)(text.data[0] == 0xfe ? bs_load_be(from, 2) : bs_load_le(from, 2));
    return *point >= 0xd800 && *point < 0xdc00 ? 4 : 2;
}

bool bs_comment_view(bs_loader *loader, bs_bytes text, bs_bytes *view)
{
    uint8_t *out = bs_loader_alloc(loader, text.size + 1, 1);
    uint32_t point = 0;

    *view = (bs_bytes){out, 0};
    for (size_t at = 0, size = 0; out && at < text.size; at += size) {
        const uint32_t previous = point;

        size = read_character(text, at, &point);
        if (size == 0)
            break;
        if (previous == '\r' && point == '\n')
            out[view->size - 1] = ' '; /* CRLF is two characters, and one line break */
        if (point == '\r' || point == 0x85 || point == 0x2028 || point == 0x2029)
            out[view->size++] = '\n';
        else if (at > 0 || point != 0xfeff)
            out[view->size++] = point < 0x80 ? (uint8_t)point : '?';
    }
    return out != NULL;
}

/* A real comment rarely starts with #> or #>>. One may start with #-, as a ruler or a list item
 * does, but then no quote follows. */
static bool is_operator(const char *comment)
{
    if (comment[1] == '>')
        return strncmp(comment, "#>>>", 4) != 0;
    return comment[1] == '-' && comment[2 + strspn(comment + 2, " ")] == '\'';
}

size_t bs_comment_cuts_sql(const char *after, size_t line)
{
    for (const char *at = after; *at && strchr(" \t\n#", *at); at++) {
        line += *at == '\n';
        if (*at != '#')
            continue;
        if (is_operator(at))
            return line;
        at += strcspn(at, "\n") - 1;
    }
    return 0;
}

/* A real comment may hold an email address, a variable or another URL, and must not be mistaken for
 * the rest of this one. */
bool bs_comment_cuts_url(const char *scalar, const char *after)
{
    const char *comment = after + strspn(after, " \t]}");
    const char *fallback = *scalar == '$' ? strstr(scalar, ":-") : NULL;

    if (*comment != '#' || !bs_is_address(bs_text(fallback ? fallback + 2 : scalar)))
        return false;

    const size_t size = strcspn(comment, "\n");
    const char *at = memrchr(comment, '@', size);
    if (memmem(comment, size, "://", 3) || memmem(comment, size, "${", 2))
        return false;
    if (fallback && memchr(comment, '}', size))
        return true;
    if (!at || !strstr(scalar, "://"))
        return false;

    const char *end = at + strcspn(at, ":/ \n");
    return comment[1] != ' ' || ((*end == ':' || *end == '/') && isgraph((unsigned char)end[1]));
}

bool bs_comment_reject_sql(bs_loader *loader, size_t line)
{
    return bs_reject(loader, line,
                     "put the whole value in quotes, or on lines of its own after a |; start a "
                     "real comment with two spaces, a # and a space",
                     "YAML takes this # for the start of a comment, which cuts the SQL short");
}
