#include "output/progress.h"

#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "output/output.h"
#include "output/text.h"

enum { BAR_WIDTH = 16, MAX_BARS = 8 };

static pthread_mutex_t drawing = PTHREAD_MUTEX_INITIALIZER;
static bs_progress *bars; /* oldest first */

static void describe_share(double share, bs_buffer *out)
{
    static const char full[BAR_WIDTH + 1] = "################";
    const bool color = bs_output_has_color(STDERR_FILENO);
    const int filled = (int)(share * BAR_WIDTH);

    bs_buffer_printf(out, " [%s%.*s%s%*s] %d%%", color ? "\033[32m" : "", filled, full,
                     color ? "\033[m" : "", BAR_WIDTH - filled, "", (int)(100 * share));
}

static void describe(const bs_progress *bar, bs_buffer *out)
{
    const bs_phase *phase = &bar->phase;
    bs_label (*amount)(uint64_t) = phase->unit ? bs_label_count : bs_label_bytes;
    const char *gap = phase->unit ? " " : "", *unit = phase->unit ? phase->unit : "";
    const double seconds = (double)(bar->now_ms - bar->began_ms) / 1000;
    /* Once the work has passed its estimated total, nobody knows how much is left. */
    const bool bounded = phase->total > 0 && phase->done <= phase->total;

    bs_text_printable(out, bar->name);
    bs_buffer_printf(out, ": %s", phase->name);
    if (bounded)
        describe_share((double)phase->done / (double)phase->total, out);
    else if (phase->done > 0)
        bs_buffer_printf(out, " %s%s%s", amount(phase->done).text, gap, unit);
    if (phase->done == 0 || seconds <= 0)
        return;

    const double rate = (double)phase->done / seconds;
    bs_buffer_printf(out, ", %s%s%s/s", amount((uint64_t)rate).text, gap, unit);
    if (bounded)
        bs_buffer_printf(out, ", %s left",
                         bs_label_seconds((double)(phase->total - phase->done) / rate).text);
}

static void draw_and_unlock(void)
{
    BS_SCOPED(bs_buffer) lines = {0};
    size_t count = 0;

    for (const bs_progress *bar = bars; bar; bar = bar->next) {
        if (++count > MAX_BARS)
            continue;
        describe(bar, &lines);
        bs_buffer_printf(&lines, "\n");
    }
    if (count > MAX_BARS)
        bs_buffer_printf(&lines, "and %zu more\n", count - MAX_BARS);
    bs_output_footer(&lines);
    pthread_mutex_unlock(&drawing);
}

/* Where the bar is in the list, or else the list's end. */
static bs_progress **link_to(const bs_progress *bar)
{
    bs_progress **link = &bars;

    while (*link && *link != bar)
        link = &(*link)->next;
    return link;
}

void bs_progress_show(void *owner, const bs_phase *phase)
{
    bs_progress *bar = owner;

    if (!bs_output_has_footer())
        return;
    pthread_mutex_lock(&drawing);
    *link_to(bar) = bar;
    bar->now_ms = bs_clock_ms();
    if (phase->name != bar->phase.name || phase->done < bar->phase.done)
        bar->began_ms = bar->now_ms;
    bar->phase = *phase;
    draw_and_unlock();
}

void bs_progress_log(void *owner, bs_level level, const char *message)
{
    const bs_progress *bar = owner;

    bs_log(level, bar->name, "%s", message);
}

void bs_progress_end(bs_progress *bar)
{
    if (!bar->phase.name)
        return;
    pthread_mutex_lock(&drawing);
    *link_to(bar) = bar->next;
    *bar = (bs_progress){.name = bar->name};
    draw_and_unlock();
}
