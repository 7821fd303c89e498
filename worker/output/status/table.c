#include <math.h>

#include "output/status/views.h"
#include "output/text.h"

enum { FILTER, HEALTH, FORMAT, ROWS, SIZE, FILL, RATE, SUCCESS, RECHECK, DUE, LEASE, COLUMNS };

static const char *const HEADINGS[COLUMNS] = {
    "FILTER",     "HEALTH",       "FORMAT",       "ROWS",     "SIZE",  "FILL",
    "ERROR RATE", "LAST SUCCESS", "LAST RECHECK", "NEXT DUE", "LEASE",
};

static bs_label percent_or_dash(double fraction)
{
    return isnan(fraction) ? (bs_label){"-"} : bs_label_percent(fraction);
}

static bs_label time_or_never(int64_t epoch_ms)
{
    return epoch_ms > 0 ? bs_label_time(epoch_ms) : (bs_label){"never"};
}

static bs_label figure(const bs_status *status, int column)
{
    const bs_state *state = &status->state;

    switch (column) {
    case ROWS:
        return state->generation > 0 ? bs_label_count((uint64_t)state->rows) : (bs_label){"-"};
    case SIZE:
        return bs_label_bytes(status->bytes);
    case FILL:
        return percent_or_dash(status->found.fill);
    case RATE:
        return percent_or_dash(status->found.error_rate);
    case SUCCESS:
        return time_or_never(state->finished_ms);
    case RECHECK:
        return time_or_never(bs_last_recheck_ms(state));
    default:
        return status->found.condition.work == BS_WORK_REBUILD
                   ? (bs_label){"now"}
                   : time_or_never(status->found.condition.due_ms);
    }
}

/* A NULL status stands for the headings. */
static void write_cell(const bs_status *status, int column, bs_buffer *out)
{
    if (!status)
        bs_text_printable(out, HEADINGS[column]);
    else if (column == FILTER)
        bs_text_printable(out, status->spec->name);
    else if (column == HEALTH)
        bs_text_printable(out, bs_condition_health(&status->found.condition));
    else if (column == FORMAT)
        bs_text_printable(out, status->spec->format->name);
    else if (status->found.condition.troubles[BS_TROUBLE_UNREADABLE])
        bs_text_printable(out, "-");
    else if (column == LEASE)
        bs_text_printable(out, status->found.holder.name[0] ? status->found.holder.name : "-");
    else
        bs_text_printable(out, figure(status, column).text);
}

static int width_of(const bs_status *status, int column)
{
    BS_SCOPED(bs_buffer) cell = {0};
    int characters = 0;

    write_cell(status, column, &cell);
    for (size_t i = 0; i < cell.size; i++)
        characters += (cell.data[i] & 0xc0) != 0x80;
    return characters;
}

static void write_row(const bs_status *status, const int *widths, bs_buffer *out)
{
    for (int column = 0; column < COLUMNS; column++) {
        const int gap = widths[column] - width_of(status, column);
        const bool numeric = column >= ROWS && column <= RATE;

        bs_buffer_printf(out, "%*s", numeric ? gap : 0, "");
        write_cell(status, column, out);
        if (column + 1 < COLUMNS)
            bs_buffer_printf(out, "%*s", 2 + (numeric ? 0 : gap), "");
    }
    bs_buffer_printf(out, "\n");
}

static void write_note(const bs_status *status, const char *cause, const char *remedy,
                       bs_buffer *out)
{
    bs_text_printable(out, status->spec->name);
    bs_buffer_printf(out, ": ");
    if (status->state.failures.count > 0 && strcmp(cause, status->state.failures.error) == 0)
        bs_buffer_printf(out, "failed at %s: ", bs_label_time(status->state.failures.at_ms).text);
    bs_text_printable(out, cause);
    bs_buffer_printf(out, "; fix: ");
    bs_text_printable(out, remedy);
    bs_buffer_printf(out, "\n");
}

void bs_status_table(const bs_status *statuses, size_t count, bs_buffer *out)
{
    const char *gap = "\n";
    int widths[COLUMNS];

    for (int column = 0; column < COLUMNS; column++) {
        widths[column] = width_of(NULL, column);
        for (size_t i = 0; i < count; i++) {
            const int width = width_of(&statuses[i], column);
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    write_row(NULL, widths, out);
    for (size_t i = 0; i < count; i++)
        write_row(&statuses[i], widths, out);

    for (const bs_status *status = statuses; status < statuses + count; status++) {
        const bs_condition *condition = &status->found.condition;

        if (condition->error.kind == BS_ERR_NONE)
            continue;
        bs_buffer_printf(out, "%s", gap);
        gap = "";
        write_note(status, condition->error.cause, condition->error.remedy, out);
        if (condition->troubles[BS_TROUBLE_MISSING] && status->state.failures.count > 0)
            write_note(status, status->state.failures.error, status->state.failures.remedy, out);
    }
}
