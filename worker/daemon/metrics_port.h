/* Serves /metrics and /healthz, on threads of its own, at `listen`. For the main thread. */
#ifndef BS_DAEMON_METRICS_PORT_H
#define BS_DAEMON_METRICS_PORT_H

#include "daemon/status_cache.h"

enum { BS_METRICS_CLIENTS = 64 };

/* Starts as {0}. */
typedef struct {
    bs_status_cache *cache;
    struct MHD_Daemon *http; /* NULL while `listen` is not set */
    bs_buffer address;
    struct MHD_Connection
        *clients[BS_METRICS_CLIENTS]; /* the latest, in a ring; NULL once closed */
    size_t clients_seen;
} bs_metrics_port;

/* Borrows config, and lets go of the one before even if the port cannot be opened. */
bool bs_metrics_port_serve(bs_metrics_port *port, const bs_config *config, bs_error *err);
/* Waits for the requests in progress, and leaves the port as {0}. */
void bs_metrics_port_close(bs_metrics_port *port);

#endif
