#include "capture/trigger/install.h"
#include "capture/trigger/find.h"
#include "cli/command.h"
#include "output/output.h"
#include "output/text.h"

typedef struct {
    bool (*apply)(const bs_installation *what, bs_buffer *statement, bs_error *err);
    const char *outcome;
} action;

static const action INSTALL = {bs_trigger_install, "installed"};
static const action UNINSTALL = {bs_trigger_uninstall, "uninstalled"};

static void show(const bs_args *args, const bs_spec *spec, const action *what, bs_buffer *statement)
{
    const bool print = bs_args_has(args, BS_FLAG_PRINT);
    bs_buffer text = {0};

    if (bs_args_has(args, BS_FLAG_JSON)) {
        bs_output_json(json_pack("{s:o, s:s, s:o}", "filter", bs_text_json(spec->name), "outcome",
                                 print ? "printed" : what->outcome, "sql",
                                 bs_text_json(statement->data)));
    } else if (print) {
        bs_buffer_printf(statement, "\n");
        (void)bs_output_write(statement);
    } else {
        bs_buffer_printf(&text, "trigger %s", what->outcome);
        bs_output_result(spec->name, &text);
    }
}

static bs_exit apply(const bs_args *args, const bs_spec *spec, const action *what)
{
    const bs_installation installation = {.source = &spec->source,
                                          .capture = &spec->capture,
                                          .execute = !bs_args_has(args, BS_FLAG_PRINT)};
    BS_SCOPED(bs_buffer) statement = {0};
    bs_error err = {0};
    const bool ok = what->apply(&installation, &statement, &err);

    if (ok)
        show(args, spec, what, &statement);
    return ok ? BS_EXIT_OK : bs_command_fail(spec->name, &err);
}

/* A trigger may be left over from an earlier config, so uninstall takes any filter with a table. */
static bool suits(const bs_spec *spec, const action *what, bs_error *err)
{
    return bs_capture_spec_needs_install(&spec->capture)
           || (what == &UNINSTALL && spec->source.table)
           || bs_fail(err, BS_ERR_CONFIG, "only `capture: trigger` installs anything",
                      "filter %s has no trigger", spec->name);
}

static bs_exit apply_to_all(const bs_args *args, const bs_config *config, const action *what)
{
    const bs_words *names = &args->operands;
    bs_exit status = BS_EXIT_OK;
    bs_error err = {0};
    size_t found = 0;

    for (size_t i = 0; i < config->count; i++) {
        const bs_spec *spec = &config->filters[i];

        if (names->count ? !bs_words_have(names, spec->name)
                         : !bs_capture_spec_needs_install(&spec->capture))
            continue;
        found++;
        status = bs_exit_worst(status, suits(spec, what, &err) ? apply(args, spec, what)
                                                               : bs_command_fail(NULL, &err));
    }
    if (found == 0 && names->count == 0)
        bs_log(BS_WARNING, NULL, "no filter has `capture: trigger`, so there is nothing to do");
    return status;
}

static bs_exit install(const bs_args *args, const bs_config *config)
{
    bs_error err;

    return bs_config_check_triggers(config, &err) ? apply_to_all(args, config, &INSTALL)
                                                  : bs_command_fail(NULL, &err);
}

static bool is_first_on_its_database(const bs_config *config, const bs_spec *spec)
{
    const bs_spec *first = config->filters;

    while (strcmp(first->source.postgres, spec->source.postgres) != 0)
        first++;
    return first == spec;
}

/* Uninstalls the trigger of a filter that is no longer in the config. It is looked for in each
 * database that the config still names. */
static bs_exit uninstall_leftover(const bs_args *args, const bs_config *config, const char *name)
{
    bs_exit status = BS_EXIT_OK;
    bs_error err = {0};
    bool found = false;

    for (const bs_spec *other = config->filters; other < config->filters + config->count; other++) {
        bs_spec spec = *other;
        BS_SCOPED(bs_buffer) table = {0};

        if (is_first_on_its_database(config, other)
            && !bs_trigger_find(spec.source.postgres, name, &table, &err))
            status = bs_exit_worst(status, bs_command_fail(name, &err));
        spec.name = spec.capture.filter = name;
        spec.source.table = table.data;
        if (table.size > 0)
            status = bs_exit_worst(status, apply(args, &spec, &UNINSTALL));
        found |= table.size > 0;
    }
    if (found || status != BS_EXIT_OK)
        return status;
    bs_error_set(&err, BS_ERR_CONFIG, "check the name; the trigger of filter x is bloomswap_x",
                 "%s has no filter named \"%s\", and its databases have no trigger of one",
                 config->path, name);
    return bs_command_fail(NULL, &err);
}

static bs_exit uninstall(const bs_args *args, const bs_config *config)
{
    const bs_words *names = &args->operands;
    bs_exit status = apply_to_all(args, config, &UNINSTALL);
    bs_error unknown;

    for (size_t i = 0; i < names->count; i++)
        if (!bs_config_find(config, names->items[i], &unknown))
            status = bs_exit_worst(status, uninstall_leftover(args, config, names->items[i]));
    return status;
}

const bs_command bs_command_install = {
    .name = "install",
    .operands = "[NAME...]",
    .summary = "install the trigger of `capture: trigger`",
    .details = "Creates or updates the trigger, and a schema with its function and its log,\n"
               "for the named filters or for all. It needs the table's owner. It tries\n"
               "for its lock for 10 seconds, and no try holds writers longer than `max_pause`.\n"
               "--print only reads, and prints SQL for the role in `postgres`: with its\n"
               "settings, and with the grants that its rebuilds need.\n",
    .flags = 1U << BS_FLAG_PRINT,
    .max_operands = SIZE_MAX,
    .run = install,
};

const bs_command bs_command_uninstall = {
    .name = "uninstall",
    .operands = "[NAME...]",
    .summary = "remove what install created",
    .details = "Drops the trigger, its function and its log table, for the named filters or for\n"
               "all with `capture: trigger`. Needs the table's owner, and takes its lock as\n"
               "install does. A name may be that of a filter which has left the config. The\n"
               "filter in Redis stays.\n",
    .flags = 1U << BS_FLAG_PRINT,
    .max_operands = SIZE_MAX,
    .takes_any_name = true,
    .run = uninstall,
};
