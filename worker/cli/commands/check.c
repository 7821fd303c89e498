#include "inspect/check.h"
#include "base/clock.h"
#include "cli/command.h"
#include "output/output.h"
#include "output/progress.h"
#include "output/text.h"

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

static bs_exit check(const bs_args *args, const bs_spec *spec)
{
    const bool offline = bs_args_has(args, BS_FLAG_OFFLINE);
    check_result self = {.spec = spec, .findings = json_array()};
    bs_progress bar = {.name = spec->name};

    if (!offline)
        bs_check(spec, (bs_observer){.log = bs_progress_log, .owner = &bar}, on_finding, &self);

    json_t *runs = next_runs(spec->schedule);
    if (bs_args_has(args, BS_FLAG_JSON))
        bs_output_json(json_pack("{s:o, s:b, s:O, s:O}", "filter", bs_text_json(spec->name), "ok",
                                 self.problems == 0, "checks", self.findings, "next_runs", runs));
    else
        print_plain(&self, runs, offline);
    json_decref(runs);
    json_decref(self.findings);
    return self.status;
}

const bs_command bs_command_check = {
    .name = "check",
    .summary = "try the config, connections and queries",
    .details = "Tries what a rebuild of each filter will need, and changes no filter.\n"
               "Reports every problem that it finds, and each filter's next three run times.\n",
    .flags = 1U << BS_FLAG_OFFLINE,
    .run_filter = check,
};
