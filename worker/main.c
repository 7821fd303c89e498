#include "cli/command.h"
#include "daemon/signals.h"
#include "embedded/commit.h"
#include "output/output.h"

static bs_output_style choose_style(const bs_args *args)
{
    bool verbose = bs_args_has(args, BS_FLAG_VERBOSE);
    bool stays_up = bs_args_has(args, BS_FLAG_DAEMON) || bs_args_has(args, BS_FLAG_LISTEN);
    bs_output_style style = {
        .level = verbose ? BS_DEBUG : BS_INFO,
        .json = bs_args_has(args, BS_FLAG_JSON),
        .timestamps = verbose || stays_up,
        .may_drop = stays_up,
    };

    style.footer = !style.json && !stays_up && !bs_args_has(args, BS_FLAG_QUIET);
    if (bs_args_has(args, BS_FLAG_QUIET))
        style.level = BS_WARNING;
    return style;
}

static bs_exit print_help_or_version(const bs_args *args)
{
    bs_buffer text = {0};

    if (bs_args_has(args, BS_FLAG_HELP))
        bs_help(&text, args->command_named ? args->command : NULL);
    else
        bs_buffer_printf(&text, "bloomswap " BS_VERSION "%s\n",
                         *BS_COMMIT ? " (" BS_COMMIT ")" : "");
    return bs_output_write(&text) ? BS_EXIT_OK : BS_EXIT_FAILED;
}

int main(int argc, char **argv)
{
    BS_SCOPED(bs_args) args = {0};
    bs_error err = {0};
    bool parsed = bs_args_parse(&args, bs_commands, argc, (const char *const *)argv, &err);

    bs_signals_obey_as_pid_1();
    bs_output_open(choose_style(&args));
    if (!parsed)
        return (int)bs_command_fail(NULL, &err);
    if (bs_args_has(&args, BS_FLAG_HELP) || bs_args_has(&args, BS_FLAG_VERSION))
        return (int)print_help_or_version(&args);
    return (int)bs_command_execute(&args);
}
