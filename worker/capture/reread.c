/* Capture by reading the source again: once before the swap, and then while it settles. It needs
 * nothing but SELECT, and suits any source. */
#include <stdlib.h>

#include "capture/capture.h"

/* Reads take at most one part in REST + 1 of the time. */
enum { REST = 4 };

typedef struct {
    int64_t next_read_ms;
} reread;

static bool check(bs_capture *capture, bs_error *err)
{
    capture->rows = bs_alloc(1, sizeof(reread), err);
    return capture->rows != NULL;
}

/* Reads only while the swap settles. Before the swap no member is absent, so a read of the whole
 * source would gain nothing. */
static bool drain(bs_capture *capture, bool *behind, bs_error *err)
{
    reread *self = capture->rows;
    const int64_t started_ms = bs_clock_ms();

    *behind = false;
    if (!capture->settling || started_ms < self->next_read_ms)
        return true;
    if (!bs_capture_reread(capture, err))
        return false;
    self->next_read_ms = bs_clock_ms() + REST * (bs_clock_ms() - started_ms);
    return true;
}

static void end(bs_capture *capture)
{
    free(capture->rows);
}

const bs_row_capture bs_reread_capture = {
    .check = check,
    .drain = drain,
    .drain_to_now = bs_capture_reread,
    .end = end,
};
