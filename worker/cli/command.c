#include "cli/command.h"

#include "output/output.h"
#include "postgres/handover.h"

const bs_command *const bs_commands[] = {
    &bs_command_run,
    &bs_command_init,
    &bs_command_check,
    &bs_command_status,
    &bs_command_verify,
    &bs_command_contains,
    &bs_command_add,
    &bs_command_explain,
    &bs_command_install,
    &bs_command_uninstall,
    NULL,
};

static bs_words named_filters(const bs_args *args)
{
    if (args->command->takes_members)
        return (bs_words){args->operands.items, 1};
    return args->rebuild.count > 0 ? args->rebuild : args->operands;
}

static bs_exit dispatch(const bs_args *args, const bs_config *config)
{
    const bs_words names = named_filters(args);
    bs_exit status = BS_EXIT_OK;
    bs_error err = {0};

    for (size_t i = 0; i < names.count && !args->command->takes_any_name; i++) {
        if (!bs_config_find(config, names.items[i], &err))
            return bs_command_fail(NULL, &err);
    }
    if (args->command->run)
        return args->command->run(args, config);
    for (const bs_spec *spec = config->filters; spec < config->filters + config->count; spec++) {
        if (bs_words_select(&names, spec))
            status = bs_exit_worst(status, args->command->run_filter(args, spec));
    }
    return status;
}

static bs_exit run_with_config(const bs_args *args)
{
    const bs_unset_rule rule = bs_args_has(args, BS_FLAG_OFFLINE) ? BS_UNSET_IS_LISTED
                               : args->command->uses_only_redis   ? BS_UNSET_ONLY_IN_SOURCES
                                                                  : BS_UNSET_FAILS;
    bs_error err = {0};
    bs_config *config = bs_config_load(args->values[BS_FLAG_CONFIG], rule, &err);

    if (!config)
        return bs_command_fail(NULL, &err);

    bs_exit status = dispatch(args, config);
    bs_config_free(config);
    return status;
}

bs_exit bs_command_execute(const bs_args *args)
{
    const bs_command *command = args->command;
    const bs_exit status =
        command->run_without_config ? command->run_without_config(args) : run_with_config(args);

    (void)bs_pg_close_left(INT64_MAX);
    return bs_output_failed() ? bs_exit_worst(status, BS_EXIT_FAILED) : status;
}

bs_exit bs_command_fail(const char *filter, const bs_error *err)
{
    bs_log_error(filter, err);
    return bs_exit_of_error(err);
}
