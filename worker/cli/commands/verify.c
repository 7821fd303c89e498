#include <math.h>
#include <unistd.h>

#include "cli/command.h"
#include "filter/condition.h"
#include "inspect/verify.h"
#include "output/output.h"
#include "output/progress.h"
#include "output/text.h"

static double error_rate(const bs_verdict *verdict)
{
    return verdict->probes > 0 ? (double)verdict->false_positives / (double)verdict->probes
                               : (double)NAN;
}

static void print_json(const char *name, const bs_verdict *verdict, const bs_error *err,
                       bool scanned)
{
    const char *outcome = !scanned                         ? "failed"
                          : err->kind == BS_ERR_NONE       ? "complete"
                          : verdict->absent.list.count > 0 ? "incomplete"
                                                           : "overfull";
    json_t *object = json_pack("{s:o, s:s, s:f}", "filter", bs_text_json(name), "outcome", outcome,
                               "seconds", verdict->seconds);
    const double target = verdict->target_error_rate;

    if (scanned)
        json_object_update_new(
            object,
            json_pack("{s:I, s:I, s:I, s:I, s:I, s:o, s:o}", "rows", (json_int_t)verdict->rows,
                      "nulls", (json_int_t)verdict->nulls, "absent",
                      (json_int_t)verdict->absent.list.count, "unconfirmed",
                      (json_int_t)verdict->unconfirmed, "probes", (json_int_t)verdict->probes,
                      "error_rate", bs_text_json_real(error_rate(verdict)), "target_error_rate",
                      target > 0 ? json_real(target) : json_null()));
    bs_text_json_error(object, err);
    bs_output_json(object);
}

static void print_plain(const char *name, const bs_verdict *verdict)
{
    const size_t absent = verdict->absent.list.count;
    bs_buffer text = {0};

    bs_buffer_printf(&text, "%s rows in %s, %s absent", bs_label_count(verdict->rows).text,
                     bs_label_seconds(verdict->seconds).text,
                     absent > 0 ? bs_label_count(absent).text : "none");
    if (verdict->unconfirmed > 0)
        bs_buffer_printf(&text, " and probably %s more", bs_label_count(verdict->unconfirmed).text);
    if (verdict->probes > 0)
        bs_buffer_printf(&text, "; error rate %s over %s non-members",
                         bs_label_percent(error_rate(verdict)).text,
                         bs_label_count(verdict->probes).text);
    if (verdict->probes > 0 && verdict->target_error_rate > 0)
        bs_buffer_printf(&text, " (target %s)", bs_label_percent(verdict->target_error_rate).text);
    bs_output_result(name, &text);
}

static void print_members(bs_member_list *absent, bool hex)
{
    const bs_bytes *members = bs_member_list_items(absent);
    const bool to_terminal = isatty(STDOUT_FILENO); /* where control characters must be escaped */
    bs_buffer lines = {0};

    for (size_t i = 0; i < absent->count; i++) {
        if (hex)
            bs_text_hex(&lines, members[i]);
        else if (to_terminal)
            bs_text_printable_bytes(&lines, members[i]);
        else
            bs_buffer_append(&lines, members[i].data, members[i].size);
        bs_buffer_append(&lines, "\n", 1);
    }
    (void)bs_output_write(&lines);
}

/* Leaves `err` empty if the filter is sound. */
static void judge(const bs_spec *spec, const bs_verdict *verdict, bs_error *err)
{
    /* With fewer false positives than this, the measured rate is too uncertain to judge. */
    enum { LEAST_FALSE_POSITIVES = 50 };
    const size_t absent = verdict->absent.list.count;

    *err = (bs_error){0};
    if (absent > 0)
        bs_error_set(err, BS_ERR_FAILED,
                     "rebuild it, and see that the application adds each member; --list names them",
                     "the live filter lacks %s of the source's members",
                     bs_label_count(absent).text);
    else if (verdict->false_positives >= LEAST_FALSE_POSITIVES && verdict->target_error_rate > 0)
        (void)bs_error_rate_is_tolerable(spec, error_rate(verdict), verdict->target_error_rate,
                                         err);
}

static bs_exit verify(const bs_args *args, const bs_spec *spec)
{
    bs_error err = {0};
    bs_verdict verdict;
    bs_progress bar = {.name = spec->name};
    const bool scanned =
        bs_verify(spec, (bs_observer){bs_progress_log, bs_progress_show, &bar}, &verdict, &err);

    bs_progress_end(&bar);
    if (scanned)
        judge(spec, &verdict, &err);

    if (bs_args_has(args, BS_FLAG_JSON))
        print_json(spec->name, &verdict, &err, scanned);
    else if (scanned && bs_args_has(args, BS_FLAG_LIST))
        print_members(&verdict.absent.list, bs_args_has(args, BS_FLAG_HEX));
    else if (scanned)
        print_plain(spec->name, &verdict);
    bs_suspects_free(&verdict.absent);
    return err.kind == BS_ERR_NONE ? BS_EXIT_OK : bs_command_fail(spec->name, &err);
}

const bs_command bs_command_verify = {
    .name = "verify",
    .operands = "NAME",
    .summary = "test every source row against a live filter",
    .details = "Scans the source, and exits 1 if any member is absent from the live filter, or\n"
               "if its real error rate is over twice the target. Writes nothing, and is safe to\n"
               "run while the table and the filter change.\n",
    .flags = 1U << BS_FLAG_LIST | 1U << BS_FLAG_HEX,
    .min_operands = 1,
    .max_operands = 1,
    .run_filter = verify,
};
