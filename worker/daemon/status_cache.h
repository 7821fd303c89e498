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

/* Borrows config. Once this returns, the one before is no longer in use. */
void bs_status_cache_switch(bs_status_cache *cache, const bs_config *config);

/* Any thread may call it. Gives the statuses as last read if new ones take too long. */
void bs_status_cache_metrics(bs_status_cache *cache, bs_buffer *out);

#endif
