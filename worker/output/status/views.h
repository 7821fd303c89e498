/* Statuses as a table, as JSON lines and as Prometheus text. Nothing here does I/O. */
#ifndef BS_OUTPUT_STATUS_VIEWS_H
#define BS_OUTPUT_STATUS_VIEWS_H

#include "inspect/status.h"

typedef void bs_status_view(const bs_status *statuses, size_t count, bs_buffer *out);

/* docs/commands.md lists the columns and fields, and docs/monitoring.md the metrics. */
bs_status_view bs_status_table, bs_status_json, bs_status_metrics;

#endif
