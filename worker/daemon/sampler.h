/* The statuses behind /metrics. A thread of its own reads them when a scrape asks, so a scrape
 * never waits on Redis for long, and any number of scrapers cost Redis no more than one. */
#ifndef BS_DAEMON_SAMPLER_H
#define BS_DAEMON_SAMPLER_H

#include "config/config.h"

typedef struct bs_sampler bs_sampler;

/* Borrows config. */
bs_sampler *bs_sampler_new(const bs_config *config, bs_error *err);
/* Accepts NULL. */
void bs_sampler_free(bs_sampler *sampler);

/* Borrows config. Once this returns, the one before is no longer in use. */
void bs_sampler_switch(bs_sampler *sampler, const bs_config *config);

/* Any thread may call it. Gives the statuses as last read if new ones take too long. */
void bs_sampler_metrics(bs_sampler *sampler, bs_buffer *out);

#endif
