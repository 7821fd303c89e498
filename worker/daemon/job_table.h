/* The jobs of one config, with what the scheduler knows of each. For the main thread. */
#ifndef BS_DAEMON_JOB_TABLE_H
#define BS_DAEMON_JOB_TABLE_H

#include <sys/queue.h>

#include "config/index.h"
#include "daemon/task.h"

typedef struct bs_entry {
    bs_job job; /* first, so that a job leads back to its entry */
    struct bs_job_table *job_table;
    bs_task *task;        /* that has the job now, or NULL */
    int64_t poll_ms;      /* when to poll it next; 0 for never */
    struct bs_line *line; /* in which it waits, or NULL */
    TAILQ_ENTRY(bs_entry) in_line;
    bool was_abandoned; /* so its next rebuild is not to park */
    bool ended;
} bs_entry;

typedef struct bs_job_table {
    const bs_config *config;
    bs_config *owned; /* the same, if the table is to free it */
    bs_entry *entries;
    size_t count, unended;
    bs_index by_name;
    struct bs_job_table *older;
} bs_job_table;

/* Has an entry for each filter that the options select. Borrows its arguments. */
bs_job_table *bs_job_table_new(const bs_config *config, const bs_job_options *options,
                               bs_budget *budget, bs_error *err);
/* Accepts NULL. */
void bs_job_table_free(bs_job_table *job_table);

/* NULL if it has none of that name. */
bs_entry *bs_job_table_find(const bs_job_table *job_table, const char *name);

#endif
