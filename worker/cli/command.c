#include "cli/command.h"

#include "cli/output.h"

const bs_command *const bs_commands[] = {
    &bs_command_run, &bs_command_check, &bs_command_contains, &bs_command_add, NULL,
};

bs_exit bs_command_fail(const char *filter, const bs_error *err)
{
    bs_log_error(filter, err);
    return bs_exit_of_error(err);
}
