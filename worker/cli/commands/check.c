#include <stdlib.h>

#include "base/clock.h"
#include "cli/command.h"
#include "inspect/check.h"
#include "output/output.h"
#include "output/progress.h"
#include "output/text.h"
#include "runtime/cgroup.h"

enum { RUNS_SHOWN = 3 };

typedef struct {
    const bs_spec *spec;
    json_t *findings;
    unsigned problems;
    bs_exit status;
} check_result;

static void on_finding(void *context, const char *subject, const bs_error *problem)
{
    check_result *self = context;
    json_t *finding = json_pack("{s:s, s:b}", "subject", subject, "ok", !problem);

    if (problem) {
        self->problems++;
        self->status = bs_exit_worst(self->status, bs_command_fail(self->spec->name, problem));
        bs_text_json_error(finding, problem);
    } else {
        bs_log(BS_DEBUG, self->spec->name, "%s is in order", subject);
    }
    json_array_append_new(self->findings, finding);
}

static json_t *next_runs(const bs_schedule *schedule)
{
    json_t *runs = json_array();
    int64_t at_ms = bs_clock_wall_ms();

    for (int i = 0; schedule && i < RUNS_SHOWN; i++) {
        at_ms = bs_schedule_next_ms(schedule, at_ms);
        json_array_append_new(runs, bs_text_json_time(at_ms));
    }
    return runs;
}

static void print_plain(const check_result *self, const json_t *runs, bool offline)
{
    bs_buffer text = {0};

    if (self->problems > 0)
        bs_buffer_printf(&text, "%u problem%s", self->problems, self->problems == 1 ? "" : "s");
    else
        bs_buffer_printf(&text, "%s", offline ? "config ok" : "ok");
    bs_buffer_printf(&text, "; %s", self->spec->schedule ? "next runs" : "runs on demand only");
    for (size_t i = 0; i < json_array_size(runs); i++)
        bs_buffer_printf(&text, "%s %s", i ? "," : "", json_string_value(json_array_get(runs, i)));
    bs_output_result(self->spec->name, &text);
}

static bs_exit check_filter(const bs_args *args, const bs_spec *spec, bs_claim *claim)
{
    const bool offline = bs_args_has(args, BS_FLAG_OFFLINE);
    check_result self = {.spec = spec, .findings = json_array()};
    bs_progress bar = {.name = spec->name};

    if (!offline)
        bs_check(spec, claim, (bs_observer){.log = bs_progress_log, .owner = &bar}, on_finding,
                 &self);

    json_auto_t *runs = next_runs(spec->schedule);
    if (bs_args_has(args, BS_FLAG_JSON))
        bs_output_json(json_pack("{s:o, s:b, s:O, s:O}", "filter", bs_text_json(spec->name), "ok",
                                 self.problems == 0, "checks", self.findings, "next_runs", runs));
    else
        print_plain(&self, runs, offline);
    json_decref(self.findings);
    return self.status;
}

static int by_most_first(const void *one, const void *other)
{
    const uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;

    return (a < b) - (a > b);
}

/* Adds up the most of a resource that the config needs at one time: the shares of all the
 * followers, and the costliest rebuilds that can run at once. */
static uint64_t add_up(const bs_config *config, const bs_claim *claims, bs_resource resource,
                       uint64_t *scratch)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < config->count; i++) {
        sum += claims[i].follower_share.of[resource];
        scratch[i] = claims[i].need.of[resource]
                     - bs_min(claims[i].need.of[resource], claims[i].follower_share.of[resource]);
    }
    qsort(scratch, config->count, sizeof *scratch, by_most_first);
    for (size_t i = 0; i < bs_min(config->count, config->concurrency); i++)
        sum += scratch[i];
    return sum;
}

static void log_needs(const bs_config *config, const bs_claim *claims, uint64_t *scratch)
{
    const uint64_t bytes = add_up(config, claims, BS_BYTES, scratch);
    const uint64_t connections = add_up(config, claims, BS_CONNECTIONS, scratch);
    bs_cost limits = bs_claim_limits(claims);

    for (size_t i = 1; i < config->count; i++)
        limits.of[BS_CONNECTIONS] =
            bs_min(limits.of[BS_CONNECTIONS], bs_claim_limits(&claims[i]).of[BS_CONNECTIONS]);

    const bool fits = bytes <= limits.of[BS_BYTES] && connections <= limits.of[BS_CONNECTIONS];
    bs_log(BS_INFO, NULL,
           "at its busiest, the config needs %s of memory and %s PostgreSQL connections; there is "
           "room for %s%s and %s connections%s",
           bs_label_bytes(bytes).text, bs_label_count(connections).text, fits ? "" : "only ",
           bs_label_bytes(limits.of[BS_BYTES]).text, bs_label_count(limits.of[BS_CONNECTIONS]).text,
           fits ? "" : ", so some rebuilds will wait their turn");
}

static bs_exit check(const bs_args *args, const bs_config *config)
{
    const bool offline = bs_args_has(args, BS_FLAG_OFFLINE);
    bs_exit status = BS_EXIT_OK;
    bs_error err = {0};
    bs_budget *budget = bs_budget_new(bs_cgroup_memory(""), NULL, &err);
    bs_claim *claims = bs_alloc(config->count, sizeof *claims, &err);
    uint64_t *scratch = bs_alloc(config->count, sizeof *scratch, &err);
    bool ok = budget && claims && scratch && bs_config_check_triggers(config, &err);

    if (ok && config->filters->unset)
        bs_log(BS_WARNING, NULL, "not set, so the values that use them are not checked: %s",
               config->filters->unset);
    if (ok)
        bs_budget_set_filters(budget, config->count);
    for (size_t i = 0; ok && i < config->count; i++) {
        ok = offline || bs_claim_init(&claims[i], budget, &config->filters[i].source, &err);
        if (ok && bs_words_select(&args->operands, &config->filters[i]))
            status = bs_exit_worst(status, check_filter(args, &config->filters[i], &claims[i]));
    }
    if (ok && !offline && status == BS_EXIT_OK && args->operands.count == 0)
        log_needs(config, claims, scratch);
    free(scratch);
    free(claims);
    bs_budget_free(budget);
    return ok ? status : bs_command_fail(NULL, &err);
}

const bs_command bs_command_check = {
    .name = "check",
    .operands = "[NAME...]",
    .summary = "try the config, connections and queries",
    .details = "Tries what a rebuild of each filter will need, and changes no filter.\n"
               "Reports every problem that it finds, and each filter's next three run times,\n"
               "and adds up the memory and the connections that the config needs.\n"
               "--offline lists the environment variables that are not set, and checks the rest.\n",
    .flags = 1U << BS_FLAG_OFFLINE,
    .max_operands = SIZE_MAX,
    .run = check,
};
