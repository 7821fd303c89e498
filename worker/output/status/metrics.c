#include <math.h>

#include "output/status/views.h"
#include "output/text.h"

typedef enum {
    /* Known even when Redis cannot be read. */
    INFO,
    READABLE,
    READ_TIME,
    /* Known only when it can. */
    MISSING,
    FAILED,
    OVERDUE,
    LEASED,
    FAILURES,
    REBUILDS,
    SUCCESS_TIME,
    DURATION,
    SCHEDULED_TIME,
    ROWS,
    CAPACITY,
    BYTES,
    FILL,
    ERROR_RATE,
    TARGET,
    METRIC_COUNT,
} metric;

static const struct {
    const char *name, *help;
} METRICS[METRIC_COUNT] = {
    [INFO] = {"info", "Always 1; the labels give the format and bloomswap's version."},
    [READABLE] = {"readable", "Whether the filter's status could be read from Redis."},
    [READ_TIME] = {"read_timestamp_seconds", "When the status was read."},
    [MISSING] = {"missing", "Whether the live filter is absent, incomplete or something else."},
    [FAILED] = {"failed", "Whether the last rebuild failed, was refused or never settled."},
    [OVERDUE] = {"overdue", "Whether a scheduled rebuild should have ended by now."},
    [LEASED] = {"leased", "Whether a worker is rebuilding or following the filter."},
    [FAILURES] = {"consecutive_failures", "Failed rebuilds since the last success."},
    [REBUILDS] = {"rebuilds_total", "Successful rebuilds, by any worker."},
    [SUCCESS_TIME] = {"last_success_timestamp_seconds", "When the last success ended."},
    [DURATION] = {"last_success_duration_seconds", "How long the last success took."},
    [SCHEDULED_TIME] = {"scheduled_timestamp_seconds",
                        "The first scheduled time since the last success began."},
    [ROWS] = {"rows", "Members that the last success scanned."},
    [CAPACITY] = {"capacity", "Members that the live filter is sized for."},
    [BYTES] = {"size_bytes", "The live filter's size."},
    [FILL] = {"fill_ratio", "The share of the live filter's bits that are set."},
    [ERROR_RATE] = {"error_ratio", "The false-positive rate to expect at this fill."},
    [TARGET] = {"target_error_ratio", "The false-positive rate that the filter is sized for."},
};

static double seconds(int64_t epoch_ms)
{
    return epoch_ms > 0 ? (double)epoch_ms / 1000 : (double)NAN;
}

/* NAN leaves the sample out. */
static double value_of(const bs_status *status, metric which)
{
    const bs_state *state = &status->state;
    const bool readable = !status->troubles[BS_TROUBLE_UNREADABLE];
    const bool built = state->generation > 0;
    const double values[METRIC_COUNT] = {
        [INFO] = 1,
        [READABLE] = readable,
        [READ_TIME] = seconds(status->read_ms),
        [MISSING] = status->troubles[BS_TROUBLE_MISSING],
        [FAILED] = status->troubles[BS_TROUBLE_FAILED],
        [OVERDUE] = status->troubles[BS_TROUBLE_OVERDUE],
        [LEASED] = status->holder[0] != '\0',
        [FAILURES] = (double)state->failures,
        [REBUILDS] = (double)state->generation,
        [SUCCESS_TIME] = seconds(state->finished_ms),
        [DURATION] = built ? (double)(state->finished_ms - state->started_ms) / 1000 : (double)NAN,
        [SCHEDULED_TIME] = seconds(status->scheduled_ms),
        [ROWS] = built ? (double)state->rows : (double)NAN,
        [CAPACITY] = status->capacity,
        [BYTES] = (double)status->bytes,
        [FILL] = status->fill,
        [ERROR_RATE] = status->error_rate,
        [TARGET] = status->target_error_rate,
    };

    return readable || which < MISSING ? values[which] : (double)NAN;
}

static void write_label_value(const char *text, bs_buffer *out)
{
    bs_buffer printable = {0};

    bs_text_printable(&printable, text);
    out->failed |= printable.failed;
    for (const char *at = bs_buffer_text(&printable); *at; at++)
        bs_buffer_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    bs_buffer_free(&printable);
}

static void write_sample(const bs_status *status, metric which, bs_buffer *out)
{
    const double value = value_of(status, which);

    if (isnan(value))
        return;
    bs_buffer_printf(out, "bloomswap_filter_%s{filter=\"", METRICS[which].name);
    write_label_value(status->spec->name, out);
    if (which == INFO)
        bs_buffer_printf(out, "\",format=\"%s\",version=\"%s", status->spec->format->name,
                         BS_VERSION);
    bs_buffer_printf(out, "\"} %.14g\n", value);
}

void bs_status_metrics(const bs_status *statuses, size_t count, bs_buffer *out)
{
    for (metric which = 0; which < METRIC_COUNT; which++) {
        const char *name = METRICS[which].name;

        bs_buffer_printf(out, "# HELP bloomswap_filter_%s %s\n# TYPE bloomswap_filter_%s %s\n",
                         name, METRICS[which].help, name, which == REBUILDS ? "counter" : "gauge");
        for (size_t i = 0; i < count; i++)
            write_sample(&statuses[i], which, out);
    }
}
