#include <stdlib.h>

#include "adopt/adopt.h"
#include "adopt/sources.h"
#include "cli/command.h"
#include "output/output.h"
#include "output/progress.h"
#include "output/text.h"

/* The config names each server by a variable, since a URL may hold a password. Appends a line to
 * `exports` if the user has yet to set it. */
static bool set_variable(const char *variable, const char *url, bs_flag flag, bs_buffer *exports,
                         bs_error *err)
{
    const char *inherited = getenv(variable);

    if (!url && (!inherited || !*inherited)) {
        bs_error_set(err, BS_ERR_CONFIG, "", "%s is not set", variable);
        bs_error_remedy(err, "set it, or give the server's URL with %s", bs_flags[flag].name);
        return false;
    }
    if (!url)
        return true;
    if (!inherited || strcmp(url, inherited) != 0)
        bs_buffer_printf(exports, "    export %s=...   # the URL that %s had\n", variable,
                         bs_flags[flag].name);
    if (setenv(variable, url, true) != 0) {
        bs_error_no_memory(err);
        return false;
    }
    /* The URL lies in argv, which any user can read with ps, so it is overwritten. */
    memset((char *)url, 'x', strlen(url));
    return true;
}

/* Returns the `usual` variable, unless that is already set to another URL. */
static const char *choose_variable(const char *url, const char *usual, const char *spare)
{
    const char *inherited = getenv(usual);

    return url && inherited && *inherited && strcmp(url, inherited) != 0 ? spare : usual;
}

/* Appends the config's first lines to `head`, and to `list` a source for each database. */
static bool set_variables(const bs_args *args, bs_proposal *proposal, bs_buffer *head,
                          bs_buffer *list, bs_buffer *exports, bs_error *err)
{
    const bs_words *urls = &args->databases; /* which end with a NULL */
    const char *redis_url = args->values[BS_FLAG_REDIS];
    const char *redis = choose_variable(redis_url, "REDIS_URL", "BLOOMSWAP_REDIS_URL");
    BS_SCOPED(bs_buffer) name = {0};
    bool ok = true;

    proposal->variable = choose_variable(urls->items[0], "DATABASE_URL", "BLOOMSWAP_POSTGRES_URL");
    for (size_t i = 0; ok && (i == 0 || i < urls->count); i++) {
        bs_buffer_clear(&name);
        bs_write_url_variable(&name, proposal->variable, i);
        ok = bs_buffer_ok(&name, err)
             && set_variable(name.data, urls->items[i], BS_FLAG_POSTGRES, exports, err);
        bs_buffer_printf(list, "{postgres: \"${%s}\"}, ", bs_buffer_text(&name));
    }
    bs_buffer_printf(head, "postgres: ${%s}\nredis: ${%s}\n\nfilters:", proposal->variable, redis);
    return ok && set_variable(redis, redis_url, BS_FLAG_REDIS, exports, err);
}

/* Parses a small config with the same first lines as the printed one. So the URLs are read exactly
 * as they will be later, and the defaults come with them. */
static bs_config *read_servers(const bs_args *args, bs_proposal *proposal, bs_buffer *head,
                               bs_buffer *exports, bs_error *err)
{
    BS_SCOPED(bs_buffer) list = {0}, text = {0};
    const bool ok = set_variables(args, proposal, head, &list, exports, err);

    bs_buffer_printf(&text, "%s {init: {query: none, sources: [%s]}}", bs_buffer_text(head),
                     bs_buffer_text(&list));
    if (!ok || !bs_buffer_ok(&text, err))
        return NULL;
    return bs_config_parse("", bs_buffer_bytes(&text), BS_UNSET_FAILS, err);
}

static void log_next_steps(const char *exports, const bs_proposal *proposal)
{
    bs_log(BS_INFO, NULL, "save this config as bloomswap.yaml, and then run:");
    for (const char *end; (end = strchr(exports, '\n')); exports = end + 1)
        bs_log(BS_INFO, NULL, "%.*s", (int)(end - exports), exports);
    if (proposal->needs_install)
        bs_log(BS_INFO, NULL, "    bloomswap install");
    bs_log(BS_INFO, NULL, "    bloomswap check");
    bs_log(BS_INFO, NULL, "    bloomswap run --dry-run   # shows what a rebuild would drop");
    bs_log(BS_INFO, NULL, "    bloomswap run             # then from cron, or with --daemon");
}

static bool propose(const bs_args *args, const bs_config *config, bs_proposal *proposal,
                    bs_error *err)
{
    bs_progress bar = {.name = "init"};
    bs_spec spec = config->filters[0];

    spec.source.query = NULL;
    spec.source.table = args->values[BS_FLAG_TABLE];
    spec.source.member = args->values[BS_FLAG_MEMBER];

    const bool ok = bs_adopt(&spec, &args->keys,
                             (bs_observer){bs_progress_log, bs_progress_show, &bar}, proposal, err);
    bs_progress_end(&bar);
    return ok;
}

static bs_exit init(const bs_args *args)
{
    bs_proposal proposal = {0};
    BS_SCOPED(bs_buffer) text = {0}, exports = {0};
    bs_error err = {0};
    bs_config *config = read_servers(args, &proposal, &text, &exports, &err);
    const bool ok = config && propose(args, config, &proposal, &err);

    bs_buffer_printf(&text, "%s", bs_buffer_text(&proposal.filters));
    if (ok && bs_args_has(args, BS_FLAG_JSON))
        bs_output_json(json_pack("{s:o}", "config", bs_text_json(bs_buffer_text(&text))));
    else if (ok)
        (void)bs_output_write(&text);
    if (ok)
        log_next_steps(bs_buffer_text(&exports), &proposal);
    bs_config_free(config);
    bs_buffer_free(&proposal.filters);
    return ok ? BS_EXIT_OK : bs_command_fail(NULL, &err);
}

const bs_command bs_command_init = {
    .name = "init",
    .summary = "find the filters in Redis, and print their config",
    .details = "Finds the Redisson and BF.* filters in Redis, and the strings that --key names.\n"
               "For each, it tests rows of every table to find the columns and the encoding, and\n"
               "prints a config with those that have a clear match. It only reads.\n"
               "--table and --member narrow the search, or describe a new native filter.\n",
    .flags = 1U << BS_FLAG_POSTGRES | 1U << BS_FLAG_REDIS | 1U << BS_FLAG_KEY | 1U << BS_FLAG_TABLE
             | 1U << BS_FLAG_MEMBER,
    .run_without_config = init,
};
