/* The daemon's port: /metrics and /healthz. */
#ifndef BS_DAEMON_HTTP_H
#define BS_DAEMON_HTTP_H

#include "daemon/sampler.h"

typedef struct bs_http bs_http;

/* Serves on threads of its own. `address` is as the config's `listen`. Borrows sampler. */
bs_http *bs_http_open(const char *address, bs_sampler *sampler, bs_error *err);
/* Waits for the requests in hand. Accepts NULL. */
void bs_http_close(bs_http *http);

#endif
