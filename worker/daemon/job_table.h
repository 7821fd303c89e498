/* The jobs of one config, each in an entry with the scheduler's notes on it. A reload makes a new
 * table, and the old one lasts until its jobs have ended. Only the main thread uses a table. */
#ifndef BS_DAEMON_JOB_TABLE_H
#define BS_DAEMON_JOB_TABLE_H

#include <sys/queue.h>

#include "daemon/task.h"
#include "runtime/index.h"

typedef struct bs_entry {
    bs_job job; /* comes first, so that a pointer to the job is one to its entry */
    struct bs_job_table *job_table;
    bs_task *task;        /* the task that has the job now, or NULL */
    int64_t poll_ms;      /* when to poll the job next, by bs_clock_ms; 0 for never */
    struct bs_line *line; /* the line in which it waits for a work thread, or NULL */
    TAILQ_ENTRY(bs_entry) in_line;
    /* Its last rebuild parked and was cancelled, so the next one must not park. */
    bool was_abandoned;
    bool ended;
} bs_entry;

typedef struct bs_job_table {
    const bs_config *config;
    bs_config *owned; /* the same config if the table is to free it, or else NULL */
    bs_entry *entries;
    size_t count, unended;
    bs_index by_name; /* from a filter's name to its entry */
    /* The table of the config before the last reload, or NULL. */
    struct bs_job_table *older;
} bs_job_table;

/* Makes an entry for each filter that the options select. Borrows its arguments. */
bs_job_table *bs_job_table_new(const bs_config *config, const bs_job_options *options,
                               bs_budget *budget, bs_error *err);
/* Accepts NULL. */
void bs_job_table_free(bs_job_table *job_table);

#endif
