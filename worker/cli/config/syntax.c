#include "cli/config/syntax.h"

#include <yaml.h>

/* The first row that fits is used. NULL fits anything. */
static const struct {
    const char *message; /* part of what libyaml says */
    const char *source;  /* part of the line that it points at */
    const char *remedy;
} hints[] = {
    {"scanning an alias", NULL, "quote a value that starts with *, as in schedule: \"* * * * *\""},
    {"cannot start any token", ": @",
     "quote a value that starts with @, as in schedule: \"@daily\""},
    {"tab character", NULL, "indent with spaces, not tabs"},
    {"cannot start any token", "\t", "indent with spaces, not tabs"},
    {"cannot start any token", NULL, "quote a value that starts with @, % or `"},
    {"parsing a flow", "${", "inside { } or [ ], quote a value that holds a variable: \"${NAME}\""},
    {"parsing a flow", NULL, "close the bracket, or quote a value that starts with { or ["},
    {"escape", NULL, "use single quotes around a value that holds a backslash"},
    {"quoted scalar", NULL, "close the quote"},
    {"mapping values are not allowed", NULL,
     "line the key up with its neighbours, put a space after each key's colon, and quote a value "
     "that holds \": \""},
    {"expected ':'", NULL, "write key: value, with a space after the colon"},
    {"expected key", ": \"",
     "check the indentation; a value that only starts with a quoted word needs quotes of its own, "
     "as in '\"userId\" > 0'"},
    {NULL, NULL, "check the indentation, and quote a value that starts with punctuation"},
};

/* What a word processor or a web page puts in place of ASCII. */
static const struct {
    const char *text, *name;
} lookalikes[] = {
    {"\u201c", "a curly quote"},      {"\u201d", "a curly quote"},
    {"\u201e", "a curly quote"},      {"\u2018", "a curly quote"},
    {"\u2019", "a curly quote"},      {"\u00a0", "a no-break space"},
    {"\u202f", "a no-break space"},   {"\u3000", "a full-width space"},
    {"\u200b", "a zero-width space"}, {"\ufeff", "a byte-order mark"},
};

/* Counts from 0, as libyaml does. */
static bs_bytes line_of(bs_bytes text, size_t line)
{
    for (;; line--) {
        const uint8_t *end = memchr(text.data, '\n', text.size);
        size_t size = end ? (size_t)(end - text.data) : text.size;

        if (line == 0 || !end)
            return (bs_bytes){text.data, size};
        text = (bs_bytes){end + 1, text.size - size - 1};
    }
}

static bool holds(bs_bytes text, const char *part)
{
    return !part || memmem(text.data, text.size, part, strlen(part));
}

static void explain_encoding(bs_loader *loader, const yaml_parser_t *parser, bs_bytes text)
{
    size_t line = 1;

    for (size_t i = 0; i < bs_min(parser->problem_offset, text.size); i++)
        line += text.data[i] == '\n';
    (void)bs_reject(loader, line, "save the file as UTF-8, without control characters",
                    "not readable as text: %s", parser->problem);
}

static void explain_grammar(bs_loader *loader, const yaml_parser_t *parser, bs_bytes text)
{
    const char *context = parser->context ? parser->context : "";

    /* An open quote or a missing colon is noticed on some later line. */
    bool noticed_late = strstr(context, "quoted scalar") || strstr(context, "simple key");
    size_t line = noticed_late ? parser->context_mark.line : parser->problem_mark.line;
    bs_bytes source = line_of(text, line);

    (void)bs_reject(loader, line + 1, "", "not valid YAML: %s%s%s", parser->problem,
                    *context ? " " : "", context);
    if (parser->context && parser->context_mark.line != line) {
        bs_error *err = loader->err;

        bs_error_set(err, BS_ERR_CONFIG, "", "%s that starts on line %zu", err->cause,
                     parser->context_mark.line + 1);
    }

    size_t i = 0;
    while (!holds(bs_text(loader->err->cause), hints[i].message) || !holds(source, hints[i].source))
        i++;
    bs_error_remedy(loader->err, "%s", hints[i].remedy);
}

void bs_syntax_explain(bs_loader *loader, const yaml_parser_t *parser, bs_bytes text)
{
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        bs_error_no_memory(loader->err);
    else if (parser->error == YAML_READER_ERROR)
        explain_encoding(loader, parser, text);
    else
        explain_grammar(loader, parser, text);
}

/* YAML would keep such a character, and the filter would go to a key that nobody reads. Only the
 * ends are examined, since SQL may hold anything inside its own quotes. */
bool bs_syntax_check_plain(bs_loader *loader, size_t line, const char *text)
{
    size_t size = strlen(text);

    for (size_t i = 0; i < BS_COUNT(lookalikes); i++) {
        const char *mark = lookalikes[i].text;
        size_t width = strlen(mark);

        if (size >= width && (!memcmp(text, mark, width) || !strcmp(text + size - width, mark)))
            return bs_reject(loader, line,
                             "retype the line with plain spaces and quotes; if the character is "
                             "meant, put the text in straight quotes",
                             "a key or value starts or ends with %s", lookalikes[i].name);
    }
    return true;
}
