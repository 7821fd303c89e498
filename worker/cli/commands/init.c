#include <stdlib.h>

#include "adopt/adopt.h"
#include "cli/command.h"
#include "output/output.h"
#include "output/progress.h"
#include "output/text.h"

/* The config names each server by a variable, since a URL may hold a password. */
typedef struct {
    bs_flag flag;
    const char *variable;
    const char *spare; /* for when that one names another server */
    bool to_export;
} server;

static bool choose_variable(const bs_args *args, server *self, bs_error *err)
{
    const char *given = args->values[self->flag];
    const char *inherited = getenv(self->variable);

    if (inherited && *inherited && (!given || strcmp(given, inherited) == 0))
        return true;
    if (!given) {
        bs_error_set(err, BS_ERR_CONFIG, "", "%s is not set", self->variable);
        bs_error_remedy(err, "set it, or give the server's URL with %s", bs_flags[self->flag].name);
        return false;
    }
    if (inherited && *inherited)
        self->variable = self->spare;
    self->to_export = true;
    if (setenv(self->variable, given, true) == 0)
        return true;
    bs_error_no_memory(err);
    return false;
}

/* The URLs are read as the printed config will read them, and the defaults come with that. */
static bs_config *read_servers(const bs_buffer *head, bs_error *err)
{
    bs_buffer text = {0};
    bs_config *config = NULL;

    bs_buffer_printf(&text, "%s {init: {query: none}}", bs_buffer_text(head));
    if (bs_buffer_ok(&text, err))
        config = bs_config_parse("", bs_buffer_bytes(&text), BS_UNSET_FAILS, err);
    bs_buffer_free(&text);
    return config;
}

static void log_next_steps(const server servers[2], const bs_proposal *proposal)
{
    bs_log(BS_INFO, NULL, "save this config as bloomswap.yaml, and then run:");
    for (const server *each = servers; each < servers + 2; each++)
        if (each->to_export)
            bs_log(BS_INFO, NULL, "    export %s=...   # the URL that %s had", each->variable,
                   bs_flags[each->flag].name);
    if (proposal->needs_install)
        bs_log(BS_INFO, NULL, "    bloomswap install");
    bs_log(BS_INFO, NULL, "    bloomswap check");
    bs_log(BS_INFO, NULL, "    bloomswap run --dry-run   # shows what a rebuild would drop");
    bs_log(BS_INFO, NULL, "    bloomswap run             # then from cron, or with --daemon");
}

static bool propose(const bs_args *args, const bs_buffer *head, bs_proposal *proposal,
                    bs_error *err)
{
    bs_config *config = read_servers(head, err);
    bs_progress bar = {.name = "init"};

    if (!config)
        return false;

    bs_spec spec = config->filters[0];
    spec.source.query = NULL;
    spec.source.table = args->values[BS_FLAG_TABLE];
    spec.source.member = args->values[BS_FLAG_MEMBER];

    const bool ok = bs_adopt(&spec, &args->keys,
                             (bs_observer){bs_progress_log, bs_progress_show, &bar}, proposal, err);
    bs_progress_end(&bar);
    bs_config_free(config);
    return ok;
}

static bs_exit init(const bs_args *args)
{
    server servers[] = {{BS_FLAG_POSTGRES, "DATABASE_URL", "BLOOMSWAP_POSTGRES_URL", false},
                        {BS_FLAG_REDIS, "REDIS_URL", "BLOOMSWAP_REDIS_URL", false}};
    bs_proposal proposal = {0};
    bs_buffer text = {0};
    bs_error err = {0};
    bool ok = choose_variable(args, &servers[0], &err) && choose_variable(args, &servers[1], &err);

    /* These point into argv, which any user can read with ps. */
    for (size_t i = 0; i < BS_COUNT(servers); i++)
        if (args->values[servers[i].flag])
            memset((char *)args->values[servers[i].flag], 'x',
                   strlen(args->values[servers[i].flag]));
    bs_buffer_printf(&text, "postgres: ${%s}\nredis: ${%s}\n\nfilters:", servers[0].variable,
                     servers[1].variable);
    ok = ok && propose(args, &text, &proposal, &err);
    bs_buffer_printf(&text, "%s", bs_buffer_text(&proposal.filters));
    if (ok && bs_args_has(args, BS_FLAG_JSON))
        bs_output_json(json_pack("{s:o}", "config", bs_text_json(bs_buffer_text(&text))));
    else if (ok)
        (void)bs_output_write(&text);
    if (ok)
        log_next_steps(servers, &proposal);
    bs_buffer_free(&text);
    bs_buffer_free(&proposal.filters);
    return ok ? BS_EXIT_OK : bs_command_fail(NULL, &err);
}

const bs_command bs_command_init = {
    .name = "init",
    .summary = "find the filters in Redis, and print their config",
    .details = "Finds the Redisson and BF.* filters in Redis, and the strings that --key names.\n"
               "For each, it tests rows of every table to find the column and the encoding, and\n"
               "prints a config with those that have a clear match. It only reads.\n"
               "--table and --member narrow the search, or describe a new native filter.\n",
    .flags = 1U << BS_FLAG_POSTGRES | 1U << BS_FLAG_REDIS | 1U << BS_FLAG_KEY | 1U << BS_FLAG_TABLE
             | 1U << BS_FLAG_MEMBER,
    .run_without_config = init,
};
