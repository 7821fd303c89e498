/* The text of --help, made from the tables of commands and flags. */
#ifndef BS_CLI_HELP_H
#define BS_CLI_HELP_H

#include "base/bytes.h"
#include "cli/command.h"

/* A NULL command gives the overview. */
void bs_help(bs_buffer *out, const bs_command *command);

#endif
