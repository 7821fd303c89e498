/* Statuses as a table, as JSON lines and as Prometheus text. Nothing here does I/O. */
#ifndef BS_OUTPUT_STATUS_VIEWS_H
#define BS_OUTPUT_STATUS_VIEWS_H

#include "inspect/status.h"

typedef struct {
    size_t width;       /* the less important columns are left out if they pass this width */
    bool color;         /* shows the health in green or red */
    bool only_troubled; /* leaves out the filters whose health is ok */
} bs_table_style;

/* docs/commands.md lists the columns and fields, and docs/monitoring.md the metrics. */
void bs_status_table(const bs_status *statuses, size_t count, bs_table_style style, bs_buffer *out);
void bs_status_json(const bs_status *statuses, size_t count, bs_buffer *out);
void bs_status_metrics(const bs_status *statuses, size_t count, bs_buffer *out);

#endif
