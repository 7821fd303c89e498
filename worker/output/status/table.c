#include <math.h>

#include "output/status/views.h"
#include "output/text.h"

/* In the order of their importance. */
enum { FILTER, HEALTH, ROWS, RATE, REBUILT, RECHECKED, DUE, SIZE, FILL, FORMAT, LEASE, COLUMNS };
enum { GAP = 2 };

static const char *const HEADINGS[COLUMNS] = {
    "FILTER",   "HEALTH", "ROWS", "ERROR RATE", "REBUILT", "RECHECKED",
    "NEXT DUE", "SIZE",   "FILL", "FORMAT",     "LEASE",
};

static bs_label percent_or_dash(double fraction)
{
    return isnan(fraction) ? (bs_label){"-"} : bs_label_percent(fraction);
}

/* A NULL status stands for the headings. */
static void write_cell(const bs_status *status, int column, bs_buffer *out)
{
    if (!status) {
        bs_text_printable(out, HEADINGS[column]);
        return;
    }

    const bs_state *state = &status->state;
    const bs_assessment *found = &status->found;
    const bs_condition *condition = &found->condition;
    const int64_t now_ms = status->read_ms;
    const char *const cells[COLUMNS] = {
        [FILTER] = status->spec->name,
        [HEALTH] = bs_condition_health(condition),
        [FORMAT] = status->spec->format->name,
        [LEASE] = found->holder.name[0] ? found->holder.name : "-",
    };
    const bs_label figures[COLUMNS] = {
        [ROWS] = state->generation > 0 ? bs_label_count((uint64_t)state->rows) : (bs_label){"-"},
        [RATE] = percent_or_dash(found->error_rate),
        [REBUILT] = bs_label_relative(state->finished_ms, now_ms),
        [RECHECKED] = bs_label_relative(bs_last_recheck_ms(state), now_ms),
        [DUE] = condition->work == BS_WORK_REBUILD ? (bs_label){"now"}
                                                   : bs_label_relative(condition->due_ms, now_ms),
        [SIZE] = bs_label_bytes(status->bytes),
        [FILL] = percent_or_dash(found->fill),
    };
    const char *figure = condition->troubles[BS_TROUBLE_UNREADABLE] ? "-" : figures[column].text;

    bs_text_printable(out, cells[column] ? cells[column] : figure);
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

static bool is_ok(const bs_status *status)
{
    return status->found.condition.error.kind == BS_ERR_NONE;
}

/* `widths` has that of each column that is shown, and then a 0. */
static void write_row(const bs_status *status, const int *widths, bool color, bs_buffer *out)
{
    for (int column = 0; widths[column] > 0; column++) {
        const int padding = widths[column] - width_of(status, column);
        const bool numeric = column == ROWS || column == RATE || column == SIZE || column == FILL;
        const bool colored = color && column == HEALTH;

        bs_buffer_printf(out, "%*s%s", numeric ? padding : 0, "",
                         colored ? (is_ok(status) ? "\033[32m" : "\033[31m") : "");
        write_cell(status, column, out);
        bs_buffer_printf(out, "%s%*s", colored ? "\033[m" : "",
                         widths[column + 1] > 0 ? GAP + (numeric ? 0 : padding) : 0, "");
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

void bs_status_table(const bs_status *statuses, size_t count, bs_table_style style, bs_buffer *out)
{
    const bs_status *const end = statuses + count;
    const char *gap = "\n";
    int widths[COLUMNS + 1] = {0};
    size_t used = 0;

    for (int column = 0; column < COLUMNS; column++) {
        int width = width_of(NULL, column);

        for (const bs_status *status = statuses; status < end; status++)
            if (width_of(status, column) > width)
                width = width_of(status, column);
        if (column > HEALTH && used + (size_t)width > style.width)
            break;
        widths[column] = width;
        used += (size_t)width + GAP;
    }
    write_row(NULL, widths, false, out);
    for (const bs_status *status = statuses; status < end; status++)
        if (!style.only_troubled || !is_ok(status))
            write_row(status, widths, style.color, out);

    for (const bs_status *status = statuses; status < end; status++) {
        const bs_condition *condition = &status->found.condition;

        if (is_ok(status))
            continue;
        bs_buffer_printf(out, "%s", gap);
        gap = "";
        write_note(status, condition->error.cause, condition->error.remedy, out);
        if (condition->troubles[BS_TROUBLE_MISSING] && status->state.failures.count > 0)
            write_note(status, status->state.failures.error, status->state.failures.remedy, out);
    }
}
