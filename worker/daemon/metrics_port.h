/* An HTTP server for /metrics and /healthz, at the config's `listen` address. It answers on threads
 * of its own. Only the main thread may call these functions. */
#ifndef BS_DAEMON_METRICS_PORT_H
#define BS_DAEMON_METRICS_PORT_H

#include "daemon/status_cache.h"

enum { BS_METRICS_CLIENTS = 64 };

/* Starts as {0}. */
typedef struct {
    bs_status_cache *cache;
    struct MHD_Daemon *http; /* NULL while `listen` is not set */
    bs_buffer address;
    /* The latest clients, in a ring. A client's place becomes NULL when it closes. */
    struct MHD_Connection *clients[BS_METRICS_CLIENTS];
    size_t clients_seen;
} bs_metrics_port;

/* Starts, moves or stops the server to match the config, which it borrows. The previous config is
 * no longer in use afterwards, even if the port could not be opened. */
bool bs_metrics_port_serve(bs_metrics_port *port, const bs_config *config, bs_error *err);
/* Waits for the requests in progress, and leaves the port as {0}. */
void bs_metrics_port_close(bs_metrics_port *port);

#endif
