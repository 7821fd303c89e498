#include "daemon/job_table.h"

#include <stdlib.h>

static bool add_entry(bs_job_table *job_table, const bs_spec *spec, const bs_job_options *options,
                      bs_budget *budget, bs_error *err)
{
    bs_entry *entry = &job_table->entries[job_table->count++];

    entry->job.options = options;
    entry->job.spec = spec;
    entry->job_table = job_table;
    job_table->unended++;
    return bs_claim_init(&entry->job.claim, budget, &spec->source, err)
           && bs_index_put(&job_table->by_name, bs_text(spec->name), entry, err);
}

bs_job_table *bs_job_table_new(const bs_config *config, const bs_job_options *options,
                               bs_budget *budget, bs_error *err)
{
    const bool all = options->daemon || options->rebuild_all || options->rebuild.count == 0;
    bs_job_table *job_table = bs_alloc(1, sizeof *job_table, err);

    if (!job_table)
        return NULL;
    job_table->config = config;
    job_table->entries = bs_alloc(config->count, sizeof *job_table->entries, err);

    bool ok = job_table->entries != NULL;
    for (size_t i = 0; ok && i < config->count; i++)
        if (all || bs_words_have(&options->rebuild, config->filters[i].name))
            ok = add_entry(job_table, &config->filters[i], options, budget, err);
    if (ok)
        return job_table;
    bs_job_table_free(job_table);
    return NULL;
}

void bs_job_table_free(bs_job_table *job_table)
{
    if (!job_table)
        return;
    for (size_t i = 0; i < job_table->count; i++)
        bs_transcript_free(&job_table->entries[i].job.transcript);
    bs_index_free(&job_table->by_name);
    bs_config_free(job_table->owned);
    free(job_table->entries);
    free(job_table);
}
