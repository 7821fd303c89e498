/* The statuses behind /metrics. A thread of its own reads them when a scrape asks, so a scrape
 * never waits on Redis for long, and any number of scrapers cost Redis no more than one. */
#ifndef BS_DAEMON_STATUS_CACHE_H
#define BS_DAEMON_STATUS_CACHE_H

#include "config/config.h"

typedef struct bs_status_cache bs_status_cache;

/* Borrows config. */
bs_status_cache *bs_status_cache_new(const bs_config *config, bs_error *err);
/* Accepts NULL. */
void bs_status_cache_free(bs_status_cache *cache);

/* Switches to the filters of a new config, which it borrows. Once this returns, the old config is
 * no longer in use. */
void bs_status_cache_switch(bs_status_cache *cache, const bs_config *config);

/* Appends the metrics to `out`. If fresh statuses take more than a second to read, it uses the last
 * ones. Any thread may call it. */
void bs_status_cache_metrics(bs_status_cache *cache, bs_buffer *out);

#endif
