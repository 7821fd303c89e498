#include <math.h>

#include "output/status/views.h"
#include "output/text.h"

enum {
    METRICS = 26,
    KNOWN_WITHOUT_REDIS = 3, /* this many metrics at the start need no answer from Redis */
};

typedef struct {
    const char *name;
    double value; /* NAN leaves the sample out */
    const char *help;
} metric;

static double seconds(int64_t epoch_ms)
{
    return epoch_ms > 0 ? (double)epoch_ms / 1000 : (double)NAN;
}

static metric metric_of(const bs_status *status, size_t which)
{
    const bs_state *state = &status->state;
    const bs_assessment *found = &status->found;
    const bool *troubles = found->condition.troubles;
    const bool built = state->generation > 0;
    const double duration = (double)(state->finished_ms - state->started_ms) / 1000;
    const metric metrics[] = {
        {"info", 1, "Always 1; the labels give the format and bloomswap's version."},
        {"readable", !troubles[BS_TROUBLE_UNREADABLE],
         "Whether the filter's status could be read from Redis."},
        {"read_timestamp_seconds", seconds(status->read_ms), "When the status was read."},
        {"missing", troubles[BS_TROUBLE_MISSING],
         "Whether the live filter is absent, is something else, or may have lost members in "
         "Redis."},
        {"failed", troubles[BS_TROUBLE_FAILED],
         "Whether the last rebuild failed, was refused or never settled."},
        {"stalled", troubles[BS_TROUBLE_STALLED],
         "Whether the filter has `follow`, and no follower makes progress."},
        {"unchecked", troubles[BS_TROUBLE_UNCHECKED],
         "Whether the live filter has no record, or its recheck is long overdue."},
        {"overfull", troubles[BS_TROUBLE_OVERFULL],
         "Whether the live filter errs at over twice its target rate."},
        {"overdue", troubles[BS_TROUBLE_OVERDUE],
         "Whether a scheduled rebuild should have ended by now."},
        {"leased", found->holder.name[0] != '\0',
         "Whether a worker is rebuilding or following the filter."},
        {"consecutive_failures", (double)state->failures.count,
         "Failed rebuilds since the last success."},
        {"rebuilds_total", (double)state->generation, "Successful rebuilds, by any worker."},
        {"last_success_timestamp_seconds", seconds(state->finished_ms),
         "When the last successful rebuild ended."},
        {"last_success_duration_seconds", built ? duration : (double)NAN,
         "How long the last successful rebuild took."},
        {"scheduled_timestamp_seconds", seconds(found->condition.scheduled_ms),
         "When the schedule next calls for a rebuild. It stays in the past until that one "
         "succeeds."},
        {"rows", built ? (double)state->rows : (double)NAN,
         "Members that the last successful rebuild scanned."},
        {"dropped_members", built ? (double)state->dropped : (double)NAN,
         "Members that the last successful rebuild dropped from the filter."},
        {"gained_members", built ? (double)state->gained : (double)NAN,
         "Rows that the filter lacked until the last successful rebuild."},
        {"restored_members", built ? (double)state->recheck.restored : (double)NAN,
         "Rows that rechecks have found absent, and added, since the last success."},
        {"restored_total", (double)state->recheck.restored_total,
         "Rows that rechecks have found absent, and added."},
        {"last_recheck_timestamp_seconds", seconds(bs_last_recheck_ms(state)),
         "When rows and filter were last compared."},
        {"capacity", found->capacity, "Members that the live filter is sized for."},
        {"size_bytes", (double)status->bytes, "The live filter's size."},
        {"fill_ratio", found->fill, "The share of the live filter's bits that are set."},
        {"error_ratio", found->error_rate, "The false-positive rate to expect at this fill."},
        {"target_error_ratio", found->target_error_rate,
         "The false-positive rate that the filter is sized for."},
    };

    _Static_assert(BS_COUNT(metrics) == METRICS, "METRICS counts the rows");
    return metrics[which];
}

static void write_label_value(const char *text, bs_buffer *out)
{
    BS_SCOPED(bs_buffer) printable = {0};

    bs_text_printable(&printable, text);
    out->failed |= printable.failed;
    for (const char *at = bs_buffer_text(&printable); *at; at++)
        bs_buffer_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
}

static void write_sample(const bs_status *status, size_t which, bs_buffer *out)
{
    const metric sample = metric_of(status, which);

    if (isnan(sample.value)
        || (status->found.condition.troubles[BS_TROUBLE_UNREADABLE]
            && which >= KNOWN_WITHOUT_REDIS))
        return;
    bs_buffer_printf(out, "bloomswap_filter_%s{filter=\"", sample.name);
    write_label_value(status->spec->name, out);
    if (strcmp(sample.name, "info") == 0)
        bs_buffer_printf(out, "\",format=\"%s\",version=\"%s", status->spec->format->name,
                         BS_VERSION);
    bs_buffer_printf(out, "\"} %.14g\n", sample.value);
}

void bs_status_metrics(const bs_status *statuses, size_t count, bs_buffer *out)
{
    for (size_t which = 0; which < METRICS; which++) {
        const metric family = metric_of(&(bs_status){0}, which);

        bs_buffer_printf(out, "# HELP bloomswap_filter_%s %s\n# TYPE bloomswap_filter_%s %s\n",
                         family.name, family.help, family.name,
                         strstr(family.name, "_total") ? "counter" : "gauge");
        for (size_t i = 0; i < count; i++)
            write_sample(&statuses[i], which, out);
    }
}
