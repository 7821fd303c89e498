#include "cli/command.h"

#include "output/output.h"

const bs_command *const bs_commands[] = {
    &bs_command_run,       &bs_command_check,
    &bs_command_status,    &bs_command_verify,
    &bs_command_contains,  &bs_command_add,
    &bs_command_explain,   &bs_command_install,
    &bs_command_uninstall, NULL,
};

bool bs_command_knows(const bs_words *names, const bs_config *config, bs_error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        if (!bs_config_find(config, names->items[i], err))
            return false;
    }
    return true;
}

bs_exit bs_command_fail(const char *filter, const bs_error *err)
{
    bs_log_error(filter, err);
    return bs_exit_of_error(err);
}
