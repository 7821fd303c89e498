#include "config/syntax.h"

#include <yaml.h>

/* The first row that fits is used. NULL fits anything. */
static const struct {
    const char *message; /* part of what libyaml says */
    const char *source;  /* part of the line that it points at */
    const char *remedy;
} hints[] = {
    {"cannot start any token", "```", "remove the ``` lines that came with the copied text"},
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
    {"did not find expected", ": \"",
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
    static const char bom[] = "\ufeff";

    if (text.size >= strlen(bom) && memcmp(text.data, bom, strlen(bom)) == 0)
        text = (bs_bytes){text.data + strlen(bom), text.size - strlen(bom)};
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

/* The name of the first lookalike that stands outside quotes and comments, or NULL. */
static const char *find_lookalike(bs_bytes text)
{
    uint8_t quote = 0;

    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];

        if (byte == quote)
            quote = 0;
        else if (!quote && (byte == '\'' || byte == '"'))
            quote = byte;
        else if (!quote && byte == '#' && (at == 0 || text.data[at - 1] == ' '))
            break;
        for (size_t i = 0; !quote && byte >= 0x80 && i < BS_COUNT(lookalikes); i++) {
            size_t width = strlen(lookalikes[i].text);

            if (width <= text.size - at && memcmp(text.data + at, lookalikes[i].text, width) == 0)
                return lookalikes[i].name;
        }
    }
    return NULL;
}

static bool check_lookalikes(bs_loader *loader, size_t line, bs_bytes text)
{
    const char *found = find_lookalike(text);

    return !found
           || bs_reject(loader, line,
                        "retype the line with plain spaces and quotes; if the character is meant, "
                        "put the value in straight quotes",
                        "the line holds %s", found);
}

static size_t line_at(bs_bytes text, size_t offset)
{
    size_t line = 1;

    for (size_t i = 0; i < bs_min(offset, text.size); i++)
        line += text.data[i] == '\n';
    return line;
}

static void explain_encoding(bs_loader *loader, const yaml_parser_t *parser, bs_bytes text)
{
    (void)bs_reject(loader, line_at(text, parser->problem_offset),
                    "save the file as UTF-8, without control characters",
                    "not readable as text: %s", parser->problem);
}

static void explain_grammar(bs_loader *loader, const yaml_parser_t *parser, bs_bytes text)
{
    const char *context = parser->context ? parser->context : "";

    /* An open quote or a missing colon is noticed on some later line. */
    bool noticed_late = strstr(context, "quoted scalar") || strstr(context, "simple key");
    size_t line = noticed_late ? parser->context_mark.line : parser->problem_mark.line;
    bs_bytes source = line_of(text, line);

    /* An odd space after a colon joins two lines into one value, and libyaml blames the second. */
    bool joined = line > 0 && strstr(parser->problem, "mapping values");
    if (!check_lookalikes(loader, line + 1, source)
        || (joined && !check_lookalikes(loader, line, line_of(text, line - 1))))
        return;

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

bool bs_syntax_check_directives(bs_loader *loader, bs_bytes text)
{
    static const char directive[] = "%TAG";
    size_t size = strlen(directive);

    for (size_t at = 0; at + size <= text.size; at++) {
        bool starts_line = at == 0 || text.data[at - 1] == '\n' || text.data[at - 1] == '\r';

        if (starts_line && memcmp(text.data + at, directive, size) == 0)
            return bs_reject(loader, line_at(text, at), "remove the line",
                             "%s directives are not supported", directive);
    }
    return true;
}

/* YAML would keep such a character, and the filter might go to a key that nobody reads. */
bool bs_syntax_check_plain(bs_loader *loader, size_t line, const char *text)
{
    return check_lookalikes(loader, line, bs_text(text));
}
