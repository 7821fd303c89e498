#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "config/servers.h"
#include "daemon/supervisor.h"
#include "output/output.h"
#include "output/status/views.h"

enum { TERMINAL_WIDTH = 80 };

static bs_status_query query(void *statuses, size_t index)
{
    return (bs_status_query){.spec = ((bs_status *)statuses)[index].spec};
}

static void take(void *statuses, size_t index, const bs_status *status)
{
    ((bs_status *)statuses)[index] = *status;
}

static bs_exit print(const bs_args *args, const bs_config *config)
{
    const size_t count = config->count;
    const bs_table_style style = {bs_args_has(args, BS_FLAG_VERBOSE) ? SIZE_MAX : TERMINAL_WIDTH,
                                  bs_output_has_color(STDOUT_FILENO),
                                  bs_args_has(args, BS_FLAG_QUIET)};
    bs_exit result = BS_EXIT_OK;
    bs_buffer text = {0};
    bs_error err = {0};
    bs_status *statuses = bs_alloc(count, sizeof *statuses, &err);

    for (size_t i = 0; statuses && i < count; i++)
        statuses[i].spec = &config->filters[i];
    if (!statuses
        || !bs_status_read(&(bs_status_request){count, query, take, statuses, NULL}, &err)) {
        free(statuses);
        return bs_command_fail(NULL, &err);
    }
    for (size_t i = 0; i < count; i++)
        if (statuses[i].found.condition.error.kind != BS_ERR_NONE)
            result = BS_EXIT_FAILED;
    if (bs_args_has(args, BS_FLAG_PROMETHEUS))
        bs_status_metrics(statuses, count, &text);
    else if (bs_args_has(args, BS_FLAG_JSON))
        bs_status_json(statuses, count, &text);
    else if (result != BS_EXIT_OK || !style.only_troubled)
        bs_status_table(statuses, count, style, &text);
    (void)bs_output_write(&text);
    free(statuses);
    return result;
}

static bs_exit serve(const char *address, bs_config *config)
{
    bs_error err = {0};
    const bs_value value = {
        .loader = &(bs_loader){.err = &err}, .text = address, .written = address};

    if (bs_parse_listen(&value, &config->listen))
        return bs_supervisor_serve(config);
    bs_error_prefix(&err, "--listen");
    return bs_command_fail(NULL, &err);
}

static bs_exit status(const bs_args *args, const bs_config *config)
{
    bs_error err = {0};
    bs_spec *specs = bs_alloc(config->count, sizeof *specs, &err);
    bs_config named = {.filters = specs};

    if (!specs)
        return bs_command_fail(NULL, &err);
    for (size_t i = 0; i < config->count; i++)
        if (bs_words_select(&args->operands, &config->filters[i]))
            specs[named.count++] = config->filters[i];

    const char *address = args->values[BS_FLAG_LISTEN];
    const bs_exit result = address ? serve(address, &named) : print(args, &named);
    free(specs);
    return result;
}

const bs_command bs_command_status = {
    .name = "status",
    .operands = "[NAME...]",
    .summary = "show how each filter is doing",
    .details = "Shows each filter's health, size, last rebuild, last recheck and last error.\n"
               "Reads only Redis. Exits 1 unless the health of every filter is ok.\n"
               "The table has the columns that fit in 80 characters, and --verbose shows all.\n"
               "With --quiet it has only the filters that are not ok.\n"
               "With --listen it serves /metrics and /healthz at HOST:PORT or :PORT until it is\n"
               "stopped, and rebuilds nothing.\n",
    .flags = 1U << BS_FLAG_PROMETHEUS | 1U << BS_FLAG_LISTEN,
    .max_operands = SIZE_MAX,
    .uses_only_redis = true,
    .run = status,
};
