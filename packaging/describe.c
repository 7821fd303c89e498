/* Writes the man page and the shell completions from the tables that --help is written from.
 *
 *     bloomswap-describe TEMPLATE OUTPUT
 *
 * copies TEMPLATE, and replaces each line that is a marker in `parts`. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* So that no text reads as a request, and a dash can be copied into a shell. */
static void roff(FILE *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((*at == '.' || *at == '\'') && (at == text || at[-1] == '\n'))
            fputs("\\&", out);
        if (*at == '-' || *at == '\\')
            fputc('\\', out);
        fputc(*at == '\\' ? 'e' : *at, out);
    }
}

static void roff_in(FILE *out, char font, const char *before, const char *text)
{
    if (!text)
        return;
    fprintf(out, "%s\\f%c", before, font);
    roff(out, text);
    fputs("\\fR", out);
}

static void man_flags(FILE *out, bs_flag_set flags)
{
    for (unsigned i = 0; i < BS_FLAG_COUNT; i++) {
        const bs_flag_info *flag = &bs_flags[i];

        if (!(flags & 1U << i))
            continue;
        fputs(".TP\n", out);
        roff_in(out, 'B', "", flag->short_name);
        roff_in(out, 'B', flag->short_name ? ", " : "", flag->name);
        roff_in(out, 'I', " ", flag->value);
        fputc('\n', out);
        roff(out, flag->help);
        fputc('\n', out);
    }
}

static void man_title(FILE *out)
{
    fputs(".TH BLOOMSWAP 1 \"\" \"bloomswap " BS_VERSION "\" \"User Commands\"\n", out);
}

static void man_commands(FILE *out)
{
    for (const bs_command *const *row = bs_commands; *row; row++) {
        roff_in(out, 'B', ".SS ", (*row)->name);
        roff_in(out, 'I', " ", (*row)->operands);
        fputc('\n', out);
        roff(out, (*row)->details);
        man_flags(out, (*row)->flags);
    }
}

static void man_global_flags(FILE *out)
{
    man_flags(out, BS_GLOBAL_FLAGS);
}

static void man_guards(FILE *out)
{
    for (const char *const *name = bs_guard_names; *name; name++)
        fprintf(out, ".BR %s %s\n", *name, name[1] ? "," : ".");
}

/* `text`, for the inside of a shell's single quotes. */
static void quoted(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", out);
        fputc(*text, out);
    }
}

static void shell_flag(FILE *out, const char *command, const char *name, const bs_flag_info *flag)
{
    if (!name)
        return;
    fprintf(out, "        '%s:%s:%s:", command, name, or_empty(flag->value));
    quoted(out, flag->help);
    fputs("'\n", out);
}

static void shell_flags(FILE *out, const char *command, bs_flag_set flags)
{
    for (unsigned i = 0; i < BS_FLAG_COUNT; i++) {
        if (flags & 1U << i) {
            shell_flag(out, command, bs_flags[i].name, &bs_flags[i]);
            shell_flag(out, command, bs_flags[i].short_name, &bs_flags[i]);
        }
    }
}

/* Local arrays that bash and zsh both read. */
static void shell_tables(FILE *out)
{
    fputs("    # name:operands:summary. The first is the default.\n"
          "    local -a verbs=(\n",
          out);
    for (const bs_command *const *row = bs_commands; *row; row++) {
        fprintf(out, "        '%s:%s:", (*row)->name, or_empty((*row)->operands));
        quoted(out, (*row)->summary);
        fputs("'\n", out);
    }
    fputs("    )\n"
          "    # command:flag:value:help. Every command takes those with no command.\n"
          "    local -a flags=(\n",
          out);
    shell_flags(out, "", BS_GLOBAL_FLAGS);
    for (const bs_command *const *row = bs_commands; *row; row++)
        shell_flags(out, (*row)->name, (*row)->flags);
    fputs("    )\n    local -a guards=(", out);
    for (const char *const *name = bs_guard_names; *name; name++)
        fprintf(out, "%s%s", *name, name[1] ? " " : ")\n");
}

static const struct {
    const char *marker;
    void (*write)(FILE *out);
} parts[] = {
    {"@TITLE@\n", man_title},   {"@COMMANDS@\n", man_commands}, {"@FLAGS@\n", man_global_flags},
    {"@GUARDS@\n", man_guards}, {"@TABLES@\n", shell_tables},
};

static void write_line(FILE *out, const char *line)
{
    for (size_t i = 0; i < BS_COUNT(parts); i++) {
        if (strcmp(line, parts[i].marker) == 0) {
            parts[i].write(out);
            return;
        }
    }
    fputs(line, out);
}

static bool fill(FILE *template, const char *path)
{
    FILE *out = fopen(path, "we");
    char *line = NULL;
    size_t capacity = 0;

    if (!out)
        return false;
    while (getline(&line, &capacity, template) >= 0)
        write_line(out, line);
    free(line);

    bool ok = !ferror(template) && !ferror(out);
    return fclose(out) == 0 && ok;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: bloomswap-describe TEMPLATE OUTPUT\n", stderr);
        return EXIT_FAILURE;
    }

    FILE *template = fopen(argv[1], "re");
    if (!template) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }

    bool ok = fill(template, argv[2]);
    if (!ok)
        perror(argv[2]);
    fclose(template);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
