/* A rebuild's report as a line for people and as a JSON object. Nothing here does I/O. */
#ifndef BS_OUTPUT_REPORT_H
#define BS_OUTPUT_REPORT_H

#include <jansson.h>

#include "rebuild/attempt.h"

/* Leaves out the filter's name, and an error's cause and remedy, which belong in the log. */
void bs_report_describe(const bs_report *report, bs_buffer *out);

/* docs/commands.md lists the fields. NULL if out of memory. */
json_t *bs_report_json(const bs_report *report, const char *filter);

#endif
