/* A bar for each piece of work in progress, drawn at the foot of the terminal if there is one. */
#ifndef BS_OUTPUT_PROGRESS_H
#define BS_OUTPUT_PROGRESS_H

#include "runtime/context.h"

/* The caller sets `name` to the filter's name, which is borrowed, and starts the rest as 0. Each
 * bar belongs to one thread. */
typedef struct bs_progress {
    const char *name;
    bs_phase phase; /* its name is NULL while the bar is not shown */
    int64_t began_ms, now_ms;
    struct bs_progress *next;
} bs_progress;

/* The two functions of a bs_observer whose owner is a bs_progress. */
void bs_progress_show(void *owner, const bs_phase *phase);
void bs_progress_log(void *owner, bs_level level, const char *message);

/* Takes the bar away, if it is shown. */
void bs_progress_end(bs_progress *bar);

#endif
