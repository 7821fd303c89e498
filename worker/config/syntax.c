#include "config/syntax.h"

#include <yaml.h>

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
    return memmem(text.data, text.size, part, strlen(part));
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

bool bs_syntax_check_lookalikes(bs_loader *loader, size_t line, bs_bytes text)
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

/* An open quote or a missing colon is noticed on some later line, so the scanner's errors belong
 * where their token starts. A tab is wrong where it stands. */
static size_t faulty_line(const yaml_parser_t *parser, bs_bytes text)
{
    const yaml_mark_t at = parser->problem_mark;
    const bs_bytes source = line_of(text, at.line);
    const bool tab = at.column < source.size && source.data[at.column] == '\t';

    if (parser->error == YAML_SCANNER_ERROR && parser->context && !tab)
        return parser->context_mark.line;
    return at.line;
}

static const char *remedy_for(bs_bytes source)
{
    if (holds(source, ": *") || holds(source, ": @"))
        return "quote a value that starts with * or @, as in schedule: \"* * * * *\" or \"@daily\"";
    return "indent with spaces, put a space after each key's colon, close each quote and bracket, "
           "and put single quotes around a value that holds punctuation";
}

static void explain_grammar(bs_loader *loader, const yaml_parser_t *parser, bs_bytes text)
{
    const size_t line = faulty_line(parser, text);
    const bs_bytes source = line_of(text, line);
    const char *remedy = remedy_for(source);

    if (holds(source, "```")) {
        (void)bs_reject(loader, line + 1, "remove the lines that begin with ```",
                        "this is a fence of Markdown, which was copied along with the YAML");
        return;
    }
    if (!bs_syntax_check_lookalikes(loader, line + 1, source))
        return;
    /* An odd space after a colon joins two lines into one value, and libyaml blames the second. */
    if (!parser->context && line > 0
        && !bs_syntax_check_lookalikes(loader, line, line_of(text, line - 1)))
        return;

    if (parser->context && parser->context_mark.line != line)
        (void)bs_reject(loader, line + 1, remedy, "not valid YAML: %s %s that starts on line %zu",
                        parser->problem, parser->context, parser->context_mark.line + 1);
    else
        (void)bs_reject(loader, line + 1, remedy, "not valid YAML: %s%s%s", parser->problem,
                        parser->context ? " " : "", parser->context ? parser->context : "");
}

void bs_syntax_explain(bs_loader *loader, const yaml_parser_t *parser, bs_bytes text)
{
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        bs_error_no_memory(loader->err);
    else if (parser->error == YAML_READER_ERROR)
        (void)bs_reject(loader, line_at(text, parser->problem_offset),
                        "save the file as UTF-8, without control characters",
                        "not readable as text: %s", parser->problem);
    else
        explain_grammar(loader, parser, text);
}

bool bs_syntax_check_directives(bs_loader *loader, bs_bytes view)
{
    const char *text = (const char *)view.data;
    const char *found = strncmp(text, "%TAG", 4) == 0 ? text : strstr(text, "\n%TAG");

    return !found
           || bs_reject(loader, line_at(view, (size_t)(found + 1 - text)), "remove the line",
                        "%%TAG directives are not supported");
}
