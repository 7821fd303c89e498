#include "inspect/check.h"
#include "base/clock.h"
#include "cli/command.h"
#include "output/output.h"
#include "output/text.h"

enum { RUNS_SHOWN = 3 };

typedef struct {
    const bs_spec *spec;
    json_t *findings;
    unsigned problems;
    bs_exit status;
    bs_label runs[RUNS_SHOWN];
    size_t run_count;
} checkup;

static void on_log(void *context, bs_level level, const char *message)
{
    const checkup *self = context;

    bs_log(level, self->spec->name, "%s", message);
}

static void on_finding(void *context, const char *subject, const bs_error *problem)
{
    checkup *self = context;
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

static void find_next_runs(checkup *self)
{
    int64_t at = bs_clock_wall_ms() / 1000;

    while (self->spec->schedule && self->run_count < RUNS_SHOWN) {
        at = bs_schedule_next(self->spec->schedule, at);
        self->runs[self->run_count++] = bs_label_time(at * 1000);
    }
}

static void print_json(const checkup *self)
{
    json_t *runs = json_array();
    bs_buffer line = {0};

    for (size_t i = 0; i < self->run_count; i++)
        json_array_append_new(runs, json_string(self->runs[i].text));
    bs_text_json_line(&line, json_pack("{s:o, s:b, s:O, s:o}", "filter",
                                       bs_text_json(self->spec->name), "ok", self->problems == 0,
                                       "checks", self->findings, "next_runs", runs));
    (void)bs_output_write(&line);
    bs_buffer_free(&line);
}

static void print_plain(const checkup *self, bool offline)
{
    bs_buffer text = {0};

    if (self->problems > 0)
        bs_buffer_printf(&text, "%u problem%s", self->problems, self->problems == 1 ? "" : "s");
    else
        bs_buffer_printf(&text, "%s", offline ? "config ok" : "ok");
    bs_buffer_printf(&text, "; %s", self->run_count ? "next runs" : "runs on demand only");
    for (size_t i = 0; i < self->run_count; i++)
        bs_buffer_printf(&text, "%s %s", i ? "," : "", self->runs[i].text);
    (void)bs_output_result(self->spec->name, &text);
    bs_buffer_free(&text);
}

static bs_exit check_filter(const bs_args *args, const bs_spec *spec)
{
    bool offline = bs_args_has(args, BS_FLAG_OFFLINE);
    checkup self = {.spec = spec, .findings = json_array()};

    if (!offline)
        bs_check(spec, (bs_observer){.log = on_log, .owner = &self}, on_finding, &self);
    find_next_runs(&self);
    if (bs_args_has(args, BS_FLAG_JSON))
        print_json(&self);
    else if (!bs_args_has(args, BS_FLAG_QUIET))
        print_plain(&self, offline);
    json_decref(self.findings);
    return self.status;
}

static bs_exit check(const bs_args *args, const bs_config *config)
{
    bs_exit status = BS_EXIT_OK;

    for (size_t i = 0; i < config->count; i++)
        status = bs_exit_worst(status, check_filter(args, &config->filters[i]));
    return status;
}

const bs_command bs_command_check = {
    .name = "check",
    .summary = "try the config, connections and queries",
    .details = "Tries what a rebuild of each filter will need, and changes no filter.\n"
               "Reports every problem that it finds, and each filter's next three run times.\n",
    .flags = 1U << BS_FLAG_OFFLINE,
    .run = check,
};
