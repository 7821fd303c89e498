/* The command line, parsed and checked. Nothing here does I/O. */
#ifndef BS_CLI_ARGS_H
#define BS_CLI_ARGS_H

#include "config/config.h"
#include "output/exit.h"

typedef enum {
    BS_FLAG_REBUILD,
    BS_FLAG_REBUILD_ALL,
    BS_FLAG_DAEMON,
    BS_FLAG_DRY_RUN,
    BS_FLAG_ALLOW,
    BS_FLAG_OFFLINE,
    BS_FLAG_LIST,
    BS_FLAG_HEX,
    BS_FLAG_ECHO,
    BS_FLAG_PRINT,
    BS_FLAG_PROMETHEUS,
    BS_FLAG_LISTEN,
    BS_FLAG_POSTGRES,
    BS_FLAG_REDIS,
    BS_FLAG_KEY,
    BS_FLAG_TABLE,
    BS_FLAG_MEMBER,
    /* Every command takes the flags from here on. */
    BS_FLAG_CONFIG,
    BS_FLAG_JSON,
    BS_FLAG_QUIET,
    BS_FLAG_VERBOSE,
    BS_FLAG_HELP,
    BS_FLAG_VERSION,
    BS_FLAG_COUNT,
} bs_flag;

/* Bit `1U << flag` for each flag in the set. */
typedef unsigned bs_flag_set;

#define BS_GLOBAL_FLAGS ((1U << BS_FLAG_COUNT) - (1U << BS_FLAG_CONFIG))

typedef struct {
    const char *name;       /* "--config" */
    const char *short_name; /* "-c", or NULL */
    const char *value;      /* "FILE", or NULL if it takes none */
    const char *help;
} bs_flag_info;

extern const bs_flag_info bs_flags[BS_FLAG_COUNT];

typedef struct bs_command bs_command;

/* Texts are borrowed from argv. */
typedef struct {
    const bs_command *command;
    bool command_named; /* false if no command was given, so that it is the default */
    bs_flag_set flags;
    /* The value of each flag that is not repeatable, or NULL if it was not given. */
    const char *values[BS_FLAG_COUNT];
    /* The values of the repeatable flags --rebuild, --key and --postgres. */
    bs_words rebuild, keys, databases;
    bs_guard_set allow;
    bs_words operands;
    size_t stdin_at; /* the index of the operand "-" for standard input, or SIZE_MAX */
} bs_args;

struct bs_command {
    const char *name;
    const char *operands; /* as help shows them; NULL if it takes none */
    const char *summary;
    const char *details; /* whole lines, for the command's own help */
    bs_flag_set flags;   /* the flags that it takes besides the global ones */
    size_t min_operands, max_operands;
    bool takes_members;   /* its operands are members, which no error message may quote */
    bool uses_only_redis; /* the variables in a source's settings need not be set */
    bool takes_any_name;  /* it accepts names that no filter of the config has */

    /* A command sets one of these three, which logs its own errors. `run_filter` is called for each
     * filter that the arguments name, or for every filter if they name none. */
    bs_exit (*run)(const bs_args *args, const bs_config *config);
    bs_exit (*run_filter)(const bs_args *args, const bs_spec *spec);
    bs_exit (*run_without_config)(const bs_args *args);
};

/* `commands` ends with NULL, and its first is the default.
 *
 * Call bs_args_free whatever this returns. Even after an error args->flags holds every flag that
 * was understood, so that the error can be shown in the style asked for. */
bool bs_args_parse(bs_args *args, const bs_command *const *commands, int argc,
                   const char *const *argv, bs_error *err);
void bs_args_free(bs_args *args);

static inline bool bs_args_has(const bs_args *args, bs_flag flag)
{
    return args->flags & 1U << flag;
}

#endif
