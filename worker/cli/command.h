/* A command is one file in commands/ and one row of bs_commands. */
#ifndef BS_CLI_COMMAND_H
#define BS_CLI_COMMAND_H

#include "cli/args.h"
#include "config/config.h"
#include "output/exit.h"

struct bs_command {
    const char *name;
    const char *operands; /* as help shows them; NULL if it takes none */
    const char *summary;
    const char *details; /* whole lines, for the command's own help */
    bs_flag_set flags;   /* beside the global ones */
    size_t min_operands, max_operands;
    bool takes_members; /* so its arguments stay out of error messages */

    /* Logs its own errors. */
    bs_exit (*run)(const bs_args *args, const bs_config *config);
};

extern const bs_command bs_command_run, bs_command_check, bs_command_contains, bs_command_add,
    bs_command_install, bs_command_uninstall, bs_command_status, bs_command_verify,
    bs_command_explain;

/* Ends with NULL. The first is the default. */
extern const bs_command *const bs_commands[];

/* Fails for the first name that is no filter's. */
bool bs_command_knows(const bs_words *names, const bs_config *config, bs_error *err);

/* Logs the error and returns its exit status. `filter` may be NULL. */
bs_exit bs_command_fail(const char *filter, const bs_error *err);

#endif
