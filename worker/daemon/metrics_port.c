#include "daemon/metrics_port.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>

#include <microhttpd.h>

#include "output/output.h"

/* A client that note_client has disconnected takes a moment to go, and meanwhile counts towards the
 * library's limit. So that limit is higher than ours. */
enum { MAX_CONNECTIONS = 4 * BS_METRICS_CLIENTS, IDLE_SECONDS = 10 };

static unsigned route(bs_status_cache *cache, const char *method, const char *path, bs_buffer *body)
{
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    if (strcmp(path, "/metrics") == 0) {
        bs_status_cache_metrics(cache, body);
    } else if (strcmp(path, "/healthz") == 0) {
        bs_buffer_printf(body, "ok\n");
    } else {
        bs_buffer_printf(body, "try /metrics or /healthz\n");
        return MHD_HTTP_NOT_FOUND;
    }
    return body->failed ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_OK;
}

static enum MHD_Result answer(void *cache, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    BS_SCOPED(bs_buffer) body = {0};
    const unsigned status = route(cache, method, path, &body);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.size, body.data, MHD_RESPMEM_MUST_COPY);

    (void)version, (void)upload, (void)upload_size, (void)request;
    if (!response)
        return MHD_NO;
    (void)MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                  "text/plain; version=0.0.4; charset=utf-8");
    (void)MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");

    const enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

/* A new client takes the place of the oldest, so that idle ones cannot shut out a liveness probe.
 * The library calls this on one thread, and before it closes a socket. */
static void note_client(void *owner, struct MHD_Connection *connection, void **place,
                        enum MHD_ConnectionNotificationCode event)
{
    bs_metrics_port *port = owner;

    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        struct MHD_Connection **client = *place;

        *client = *client == connection ? NULL : *client;
        return;
    }

    struct MHD_Connection **oldest = &port->clients[port->clients_seen++ % BS_METRICS_CLIENTS];
    if (*oldest)
        (void)shutdown(
            MHD_get_connection_info(*oldest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            SHUT_RDWR);
    *oldest = connection;
    *place = oldest;
}

/* Returns NULL with errno set. */
static struct MHD_Daemon *listen_at(const struct addrinfo *address, bs_metrics_port *port)
{
    /* A thread for each connection, so that /healthz never queues behind a scrape. */
    const unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION
                           | MHD_USE_ITC
                           | (address->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0);

    return MHD_start_daemon(flags, 0, NULL, NULL, answer, port->cache, MHD_OPTION_SOCK_ADDR,
                            address->ai_addr, MHD_OPTION_NOTIFY_CONNECTION, note_client, port,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
}

static struct MHD_Daemon *start_server(const char *address, bs_metrics_port *port, bs_error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE};
    const char *colon = strrchr(address, ':');
    const int brackets = address[0] == '[';
    struct MHD_Daemon *daemon = NULL;
    struct addrinfo *found;
    char host[NI_MAXHOST];

    (void)snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets,
                   address + brackets);

    const int problem = getaddrinfo(*host ? host : NULL, colon + 1, &hints, &found);
    if (!problem) {
        /* With no host, one IPv6 socket serves both families, if the machine has IPv6. */
        const struct addrinfo *best = found;

        while (best->ai_next && best->ai_family != (*host ? AF_INET : AF_INET6))
            best = best->ai_next;
        daemon = listen_at(best, port);
        if (!daemon && errno != EADDRINUSE)
            daemon = listen_at(found, port);
        freeaddrinfo(found);
    }
    if (!daemon)
        bs_error_set(err, BS_ERR_FAILED, "choose a free port on an address of this machine",
                     "cannot listen on %s: %s", address,
                     problem ? gai_strerror(problem) : strerror(errno));
    return daemon;
}

/* Closes the old port first, since the new address may overlap it. */
static bool change_address(bs_metrics_port *port, const char *address, bs_error *err)
{
    bs_error ignored;

    if (port->http)
        MHD_stop_daemon(port->http);
    port->http = start_server(address, port, err);
    if (!port->http) {
        if (port->address.size > 0)
            port->http = start_server(port->address.data, port, &ignored);
        if (port->http)
            bs_error_prefix(err, "staying on %s", port->address.data);
        return false;
    }
    bs_buffer_clear(&port->address);
    bs_buffer_printf(&port->address, "%s", address);
    bs_log(BS_INFO, NULL, "serving /metrics and /healthz on %s", address);
    return true;
}

bool bs_metrics_port_serve(bs_metrics_port *port, const bs_config *config, bs_error *err)
{
    if (!config->listen) {
        bs_metrics_port_close(port);
        return true;
    }
    if (port->cache)
        bs_status_cache_switch(port->cache, config);
    else
        port->cache = bs_status_cache_new(config, err);
    if (!port->cache)
        return false;
    if (port->http && strcmp(bs_buffer_text(&port->address), config->listen) == 0)
        return true;
    return change_address(port, config->listen, err);
}

void bs_metrics_port_close(bs_metrics_port *port)
{
    if (port->http)
        MHD_stop_daemon(port->http);
    bs_status_cache_free(port->cache);
    bs_buffer_free(&port->address);
    *port = (bs_metrics_port){0};
}
