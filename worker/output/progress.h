/* A bar for each piece of work in hand, drawn at the foot of the terminal if there is one. */
#ifndef BS_OUTPUT_PROGRESS_H
#define BS_OUTPUT_PROGRESS_H

#include "base/bytes.h"

typedef struct bs_progress bs_progress;

/* Set `name`, which is borrowed, and zero the rest. Each belongs to one thread. */
struct bs_progress {
    const char *name;
    const char *phase; /* NULL while it is not shown */
    bool in_bytes;     /* else it counts rows */
    uint64_t done, total;
    int64_t began_ms, now_ms;
    bs_progress *next;
};

/* `phase` is static text. `total` is an estimate, or 0. */
void bs_progress_show(bs_progress *bar, const char *phase, bool in_bytes, uint64_t done,
                      uint64_t total);
/* Takes the bar away, if it is shown. */
void bs_progress_end(bs_progress *bar);

#endif
