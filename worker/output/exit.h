/* The program's exit status, and which one wins when filters disagree. */
#ifndef BS_OUTPUT_EXIT_H
#define BS_OUTPUT_EXIT_H

#include "rebuild/attempt.h"

typedef enum {
    BS_EXIT_OK = 0,
    BS_EXIT_FAILED = 1,
    BS_EXIT_USAGE = 2,
    BS_EXIT_REFUSED = 3,
    BS_EXIT_BUSY = 4,
} bs_exit;

/* Returns the worse of two statuses. From the worst down, they are usage, failed, refused, busy and
 * ok. */
bs_exit bs_exit_worst(bs_exit a, bs_exit b);

bs_exit bs_exit_of_error(const bs_error *err);
/* `asked_for` is true if the command line demanded this rebuild. Only then is it an error that
 * another worker has the filter. */
bs_exit bs_exit_of_report(const bs_report *report, bool asked_for);

#endif
