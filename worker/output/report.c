#include "output/report.h"

#include <math.h>

#include "output/text.h"

static void describe_count(bs_buffer *out, const char *before, uint64_t count, const char *noun)
{
    bs_buffer_printf(out, "%s%s %s%s", before, bs_label_count(count).text, noun,
                     count == 1 ? "" : "s");
}

static void describe_monitor(const bs_report *report, bs_buffer *out)
{
    if (report->monitor_ms > 0)
        bs_buffer_printf(out, ", monitor open %s for %s %s",
                         bs_label_seconds(report->monitor_ms / 1000).text,
                         bs_label_count(report->monitor_tries).text,
                         report->monitor_tries == 1 ? "try" : "tries");
}

static void describe_build(const bs_report *report, bs_buffer *out)
{
    bs_buffer_printf(out, " in %s", bs_label_seconds(report->seconds).text);
    describe_count(out, ": ", report->rows, "row");
    if (report->nulls > 0) {
        describe_count(out, ", ", report->nulls, "NULL");
        bs_buffer_printf(out, " skipped");
    }
    bs_buffer_printf(out, ", %s dropped, %s gained", bs_label_count(report->dropped).text,
                     bs_label_count(report->gained).text);
    if (report->caught_up > 0)
        bs_buffer_printf(out, ", %s caught up", bs_label_count(report->caught_up).text);
    if (report->pause_ms > 0)
        bs_buffer_printf(out, ", writers paused %.1f ms", report->pause_ms);
    describe_monitor(report, out);
    bs_buffer_printf(out, ", %s", bs_label_bytes(report->bytes).text);
    if (report->shape.shards > 1)
        describe_count(out, " in ", report->shape.shards, "shard");
    if (report->outcome == BS_OUTCOME_DRY_RUN)
        bs_buffer_printf(out, " needed in the worker and in Redis");
    bs_buffer_printf(out, ", error rate %s", bs_label_percent(report->error_rate).text);
}

static void describe_guards(bs_guard_set guards, bs_buffer *out)
{
    const char *separator = " ";

    bs_buffer_printf(out, " by guard%s", guards & (guards - 1) ? "s" : "");
    for (unsigned guard = 0; guard < BS_GUARD_COUNT; guard++) {
        if (guards & 1U << guard) {
            bs_buffer_printf(out, "%s%s", separator, bs_guard_names[guard]);
            separator = ", ";
        }
    }
}

static void describe_dry_run(const bs_report *report, bs_buffer *out)
{
    bs_buffer_printf(out, "dry run");
    describe_build(report, out);
    if (report->live_error_rate >= 0)
        bs_buffer_printf(out, " (now %s)", bs_label_percent(report->live_error_rate).text);
    if (report->refusals) {
        bs_buffer_printf(out, "; would be refused");
        describe_guards(report->refusals, out);
    }
}

static void describe_reason(const bs_report *report, bs_buffer *out)
{
    if (report->reason)
        bs_buffer_printf(out, " (%s)", report->reason);
}

static void describe_wait(const bs_report *report, bs_buffer *out)
{
    bs_buffer_printf(out, "not due");
    if (report->next_due_ms > 0)
        bs_buffer_printf(out, " until %s", bs_label_time(report->next_due_ms).text);
    describe_reason(report, out);
    if (report->error.kind != BS_ERR_NONE)
        bs_buffer_printf(out, "; %s", report->error.cause);
}

static void describe_restored(const bs_report *report, bs_buffer *out)
{
    if (report->restored > 0) {
        describe_count(out, "; ", report->restored, "absent row");
        bs_buffer_printf(out, " restored");
    }
}

void bs_report_describe(const bs_report *report, bs_buffer *out)
{
    switch (report->outcome) {
    case BS_OUTCOME_REBUILT:
        bs_buffer_printf(out, "rebuilt");
        describe_build(report, out);
        describe_reason(report, out);
        break;
    case BS_OUTCOME_NOT_DUE:
        describe_wait(report, out);
        break;
    case BS_OUTCOME_BUSY:
        bs_buffer_printf(out, "busy with another worker");
        break;
    case BS_OUTCOME_REFUSED:
        bs_buffer_printf(out, "refused");
        describe_guards(report->refusals, out);
        bs_buffer_printf(out, "; no member was dropped");
        describe_restored(report, out);
        break;
    case BS_OUTCOME_FAILED:
        bs_buffer_printf(out, "failed after %s", bs_label_seconds(report->seconds).text);
        describe_monitor(report, out);
        describe_restored(report, out);
        break;
    case BS_OUTCOME_DRY_RUN:
        describe_dry_run(report, out);
        break;
    case BS_OUTCOME_RECHECKED:
        bs_buffer_printf(out, "rechecked in %s", bs_label_seconds(report->seconds).text);
        describe_count(out, ": ", report->rows, "row");
        bs_buffer_printf(out, " read again, %s restored", bs_label_count(report->restored).text);
        if (report->error.kind != BS_ERR_NONE) {
            bs_buffer_printf(out, "; a rebuild is ");
            describe_wait(report, out);
        }
        break;
    }
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void set_real(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, bs_text_json_real(value));
}

static void set_build(json_t *object, const bs_report *report)
{
    set_count(object, "nulls", report->nulls);
    set_count(object, "bytes", report->bytes);
    set_count(object, "shards", report->shape.shards);
    set_count(object, "capacity", report->shape.capacity);
    set_count(object, "bits", report->shape.bits * report->shape.shards);
    set_count(object, "hashes", report->shape.hashes);
    set_real(object, "error_rate", report->error_rate);
}

static json_t *guard_list(bs_guard_set guards)
{
    json_t *list = json_array();

    for (unsigned guard = 0; guard < BS_GUARD_COUNT; guard++) {
        if (guards & 1U << guard)
            json_array_append_new(list, json_string(bs_guard_names[guard]));
    }
    return list;
}

static void set_details(json_t *object, const bs_report *report)
{
    switch (report->outcome) {
    case BS_OUTCOME_REBUILT:
        set_build(object, report);
        set_count(object, "caught_up", report->caught_up);
        set_real(object, "pause_ms", report->pause_ms);
        break;
    case BS_OUTCOME_DRY_RUN:
        set_build(object, report);
        set_real(object, "live_error_rate",
                 report->live_error_rate < 0 ? (double)NAN : report->live_error_rate);
        json_object_set_new(object, "guards", guard_list(report->refusals));
        break;
    case BS_OUTCOME_RECHECKED:
    case BS_OUTCOME_NOT_DUE:
        json_object_set_new(object, "next_due", bs_text_json_time(report->next_due_ms));
        break;
    case BS_OUTCOME_REFUSED:
        if (report->refusals)
            json_object_set_new(object, "guard",
                                json_string(bs_guard_names[__builtin_ctz(report->refusals)]));
        break;
    case BS_OUTCOME_BUSY: /* its `error` only says who has the filter */
        json_object_set_new(object, "level", json_string("info"));
        break;
    case BS_OUTCOME_FAILED:
        break;
    }
}

json_t *bs_report_json(const bs_report *report, const char *filter)
{
    json_t *object = json_object();

    json_object_set_new(object, "filter", bs_text_json(filter));
    json_object_set_new(object, "outcome", json_string(bs_outcome_names[report->outcome]));
    set_count(object, "rows", report->rows);
    set_real(object, "seconds", report->seconds);
    if (report->reason)
        json_object_set_new(object, "reason", bs_text_json(report->reason));
    if (report->compared) {
        set_count(object, "dropped", report->dropped);
        set_count(object, "gained", report->gained);
    }
    if (report->restored > 0 || report->outcome == BS_OUTCOME_RECHECKED)
        set_count(object, "restored", report->restored);
    set_details(object, report);
    if (report->monitor_ms > 0) {
        set_real(object, "monitor_ms", report->monitor_ms);
        set_count(object, "monitor_tries", report->monitor_tries);
    }
    bs_text_json_error(object, &report->error);
    return object;
}
