/* The text of --help, made from the tables of commands and flags. */
#include "cli/command.h"

enum { HELP_COLUMN = 28 };

/* Ends the line that began at offset `start` with `text` in the second column. */
static void explain(bs_buffer *out, size_t start, const char *text)
{
    size_t width = out->size - start;

    bs_buffer_printf(out, "%*s%s\n", width < HELP_COLUMN ? (int)(HELP_COLUMN - width) : 1, "",
                     text);
}

static void list_flags(bs_buffer *out, bs_flag_set flags)
{
    for (unsigned i = 0; i < BS_FLAG_COUNT; i++) {
        const bs_flag_info *flag = &bs_flags[i];
        size_t start = out->size;

        if (!(flags & 1U << i))
            continue;
        if (flag->short_name)
            bs_buffer_printf(out, "  %s, %s", flag->short_name, flag->name);
        else
            bs_buffer_printf(out, "      %s", flag->name);
        if (flag->value)
            bs_buffer_printf(out, " %s", flag->value);
        explain(out, start, flag->help);
    }
}

static void overview(bs_buffer *out)
{
    bs_buffer_printf(out, "Usage: bloomswap [FLAGS] [COMMAND]\n\n"
                          "Rebuilds Bloom filters from PostgreSQL into Redis.\n\n"
                          "Commands:\n");
    for (const bs_command *const *row = bs_commands; *row; row++) {
        size_t start = out->size;

        bs_buffer_printf(out, "  %s %s", (*row)->name, (*row)->operands ? (*row)->operands : "");
        explain(out, start, (*row)->summary);
        list_flags(out, (*row)->flags);
    }
}

static void describe(bs_buffer *out, const bs_command *command)
{
    bs_buffer_printf(out, "Usage: bloomswap %s [FLAGS]", command->name);
    if (command->operands)
        bs_buffer_printf(out, " %s", command->operands);
    bs_buffer_printf(out, "\n\n%s", command->details);
    if (command->flags) {
        bs_buffer_printf(out, "\nFlags:\n");
        list_flags(out, command->flags);
    }
    if (command->flags & 1U << BS_FLAG_ALLOW) {
        bs_buffer_printf(out, "\nGuards:");
        for (const char *const *name = bs_guard_names; *name; name++)
            bs_buffer_printf(out, " %s%s", *name, name[1] ? "," : "\n");
    }
}

void bs_help(bs_buffer *out, const bs_command *command)
{
    if (command)
        describe(out, command);
    else
        overview(out);
    bs_buffer_printf(out, "\nFlags of every command:\n");
    list_flags(out, BS_GLOBAL_FLAGS);
    bs_buffer_printf(out,
                     "\nThe config is FILE, else $BLOOMSWAP_CONFIG, else ./bloomswap.yaml,\n"
                     "else /etc/bloomswap/bloomswap.yaml.\n\n"
                     "Exit status: 0 done, or nothing due; 1 failed; 2 bad usage or config;\n"
                     "3 a guard refused; 4 another worker holds a filter that was asked for.\n");
}
