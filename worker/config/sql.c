#include "config/sql.h"

#include <ctype.h>
#include <string.h>

/* Each skip_ function returns the end of what starts at `at`, or NULL if it never ends. */

static const char *skip_word(const char *at, const char *also)
{
    while (*at && (isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 || strchr(also, *at)))
        at++;
    return at;
}

static const char *skip_quoted(const char *at, bool backslashes)
{
    const char quote = *at++;

    for (; *at; at++) {
        if (at[0] == quote ? at[1] == quote : backslashes && at[0] == '\\' && at[1])
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return NULL;
}

static const char *skip_dollars(const char *at)
{
    const char *last = skip_word(at + 1, "_");
    const size_t size = (size_t)(last + 1 - at);

    if (*last != '$')
        return last;
    for (const char *end = strchr(last + 1, '$'); end; end = strchr(end + 1, '$'))
        if (strncmp(end, at, size) == 0)
            return end + size;
    return NULL;
}

static const char *skip_block_comment(const char *at)
{
    for (int depth = 0; *at; at++) {
        const int step = (strncmp(at, "/*", 2) == 0) - (strncmp(at, "*/", 2) == 0);

        at += step != 0;
        depth += step;
        if (depth == 0)
            return at + 1;
    }
    return NULL;
}

static const char *skip_token(const char *at)
{
    if (*at == '\'' || *at == '"')
        return skip_quoted(at, false);
    if ((*at == 'E' || *at == 'e') && at[1] == '\'')
        return skip_quoted(at + 1, true);
    if (*at == '$')
        return skip_dollars(at);
    if (strncmp(at, "/*", 2) == 0)
        return skip_block_comment(at);
    if (strncmp(at, "--", 2) == 0)
        return at + strcspn(at, "\n");

    const char *end = skip_word(at, "_$");
    return end > at ? end : at + 1;
}

bs_sql_outline bs_sql_outline_of(const char *sql)
{
    bs_sql_outline outline = {0};
    int depth = 0;

    for (; sql && *sql; sql = skip_token(sql)) {
        depth += (*sql == '(' || *sql == '[') - (*sql == ')' || *sql == ']');
        outline.has_line_comment |= strncmp(sql, "--", 2) == 0;
    }
    outline.unfinished = !sql || depth > 0;
    return outline;
}
